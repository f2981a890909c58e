package provider

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// A service is a company that hosts models.
type service struct {
	// keyword is in the names of the environment variables that hold its keys.
	keyword string
	// domains, with their subdomains, are trusted with its keys. Do not add one on which a customer can run a server.
	domains []string
}

// Azure is first, since AZURE_OPENAI_API_KEY also has OpenAI's keyword.
var services = []service{
	{"AZURE", []string{"openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com"}},
	{"OPENAI", []string{"api.openai.com"}},
	{"ANTHROPIC", []string{"api.anthropic.com"}},
	{"GEMINI", []string{"generativelanguage.googleapis.com"}},
	{"OPENROUTER", []string{"openrouter.ai"}},
}

// KeyIssuer reports whether a variable is named for a hosted service, and whether an address is that service's own.
func KeyIssuer(variable string, address *url.URL) (isServiceKey, goesToService bool) {
	variable = strings.ToUpper(variable)
	i := slices.IndexFunc(services, func(s service) bool { return strings.Contains(variable, s.keyword) })
	if i < 0 {
		return false, false
	}
	// A letter such as İ has an ASCII lower case, but names another domain. After a % in an IPv6 address, any name may
	// follow.
	if strings.ContainsFunc(address.Hostname(), func(r rune) bool { return r > unicode.MaxASCII || r == '%' }) {
		return true, false
	}
	host := "." + strings.ToLower(address.Hostname())
	inDomain := slices.ContainsFunc(services[i].domains, func(domain string) bool {
		return strings.HasSuffix(host, "."+domain)
	})
	return true, inDomain && address.Scheme == "https"
}
