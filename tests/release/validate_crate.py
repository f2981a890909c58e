"""Checks archives with the RO-Crate community's validator, without the network.

The validator would fetch the JSON-LD context. Its cache is given the copy that ro-crate-py ships.
"""

import importlib.metadata
import io
import json
import sys
import tempfile
import zipfile
from pathlib import Path

import requests
import requests_cache
import urllib3
from rocrate_validator import models, services


def warm(cache: Path) -> None:
    context = Path(str(importlib.metadata.distribution("rocrate").locate_file("rocrate/data/ro-crate.jsonld"))).read_bytes()
    url = json.loads(context)["@id"]
    request = requests.Request("GET", url).prepare()
    raw = urllib3.HTTPResponse(
        io.BytesIO(context), {"Content-Type": "application/ld+json"}, 200, preload_content=False, request_url=url
    )
    response = requests.adapters.HTTPAdapter().build_response(request, raw)
    requests_cache.CachedSession(str(cache), backend="sqlite").cache.save_response(response)


def problems(crate: Path, cache: Path) -> list[str]:
    settings = models.ValidationSettings(
        rocrate_uri=str(crate),
        profile_identifier="ro-crate-1.3",
        requirement_severity=models.Severity.REQUIRED,
        offline=True,
        cache_path=cache,
    )
    result = services.validate(settings)
    found = [f"{issue.check.identifier}: {issue.message}" for issue in result.get_issues()]
    return found or ([] if result.passed() else ["it did not pass"])


def main() -> int:
    failed = False
    with tempfile.TemporaryDirectory() as temp:
        cache = Path(temp, "cache")
        warm(cache)
        for archive in sys.argv[1:]:
            found = problems(Path(archive).resolve(), cache)
            print(f"{archive}:", "\n  ".join(found) or "valid")
            failed = failed or bool(found)

        # The validator must be seen to refuse something.
        broken = Path(temp, "broken")
        zipfile.ZipFile(sys.argv[-1]).extractall(broken)
        description = broken / "ro-crate-metadata.json"
        description.write_text(description.read_text().replace('"license":', '"keywords":'))
        refused = any("license" in problem for problem in problems(broken, cache))
        print("without a licence:", "refused" if refused else "accepted")
    return int(failed or not refused)


if __name__ == "__main__":
    sys.exit(main())
