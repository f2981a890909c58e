package models

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/provider"
)

// A pipeline may be a stranger's, so it cannot decide by itself where the value of an environment variable goes. The
// user's consent is kept outside the project, where a clone cannot bring its own.

// routesVariable lists the routes that a script agrees to, with commas or spaces between them.
const routesVariable = "FLOW_SEND_KEYS"

// A KeyRoute is an environment variable, and a server to which its value would be sent.
type KeyRoute struct {
	Variable string
	// Origin is the server's scheme, host and port.
	Origin string
}

func newKeyRoute(variable string, address *url.URL) KeyRoute {
	// Quoting in ASCII shows up a letter from another alphabet that looks like a Latin one. It comes first, since the
	// lower case of İ is i.
	origin := strings.ToLower(fmt.Sprintf("%+q", address.Scheme+"://"+address.Host))
	return KeyRoute{variable, strings.Trim(origin, `"`)}
}

// String returns the route as the user's list spells it.
func (r KeyRoute) String() string { return r.Variable + "=" + r.Origin }

func routesFile() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "flow", "send-keys"), err
}

// isAgreed reports whether the route is in the user's file or in routesVariable.
func (r KeyRoute) isAgreed() bool {
	list := strings.ReplaceAll(os.Getenv(routesVariable), ",", " ")
	if path, err := routesFile(); err == nil {
		saved, _ := os.ReadFile(path) // without the file, nothing has been agreed to
		list += " " + string(saved)
	}
	return slices.ContainsFunc(strings.Fields(list), func(entry string) bool {
		variable, server, _ := strings.Cut(entry, "=")
		address, err := url.Parse(server)
		// A host that was saved with escapes does not parse, so it is compared as it is written.
		return entry == r.String() || err == nil && newKeyRoute(variable, address) == r
	})
}

// Remember adds the route to the user's file, so that no project asks about it again. It returns the file's path.
func (r KeyRoute) Remember() (string, error) {
	path, err := routesFile()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err != nil {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return "", err
	}
	_, err = fmt.Fprintf(file, "\n%s\n", r) // an editor may have left the last line unfinished
	return path, errors.Join(err, file.Close())
}

// apiKey returns the key to send to the model's server, which may be none. If the user has a key that is not sent,
// withheld says how to send it.
func (m *model) apiKey() (key, withheld string, _ error) {
	variable := m.keyVariable()
	key = strings.TrimSpace(os.Getenv(variable))
	needsKey := m.isHostedService() || m.config.APIKeyEnv != ""
	switch {
	case key == "" && needsKey:
		return "", "", fmt.Errorf("a live call needs a key: set %s", variable)
	case key == "":
		return "", "", nil
	}
	address, err := url.Parse(m.baseURL())
	if err != nil {
		return "", "", errors.New("base_url is not a URL") // the error would quote any password in it
	}
	route := newKeyRoute(variable, address)
	isServiceKey, goesToService := provider.KeyIssuer(variable, address)
	switch {
	case goesToService, !isServiceKey && isLoopback(address), route.isAgreed():
	case !needsKey: // most compatible servers take no key, so this is not worth a question
		return "", fmt.Sprintf("flow did not send %s, since this is not its service; to send it, set %s=%s",
			variable, routesVariable, route), nil
	case !m.client.askToSend(route):
		return "", "", fmt.Errorf("the pipeline would send the value of %s to %s, and you have not agreed to that; "+
			"if you trust that server, pass --yes or set %s=%s", variable, route.Origin, routesVariable, route)
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", "", fmt.Errorf("%s holds a character that no key has", variable)
	}
	return key, "", nil
}

func isLoopback(address *url.URL) bool {
	ip, err := netip.ParseAddr(address.Hostname())
	return strings.EqualFold(address.Hostname(), "localhost") || err == nil && ip.IsLoopback()
}

// askToSend asks the user about a route, once however many model blocks have it.
func (cl *Client) askToSend(route KeyRoute) bool {
	cl.asking.Lock()
	defer cl.asking.Unlock()
	agreed, asked := cl.keyRoutes[route]
	if !asked && cl.options.SendKey != nil {
		agreed = cl.options.SendKey(route)
		cl.keyRoutes[route] = agreed
	}
	return agreed
}
