package remote

import (
	"context"
	"crypto/sha256"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/agent/serve"
)

const everyScope = "*"

type accessKey struct{}

// guard finds a token by its hash, so that the time taken says nothing of any.
func guard(next http.Handler, tokens map[string]serve.Access) http.Handler {
	byHash := map[[sha256.Size]byte]serve.Access{}
	for token, access := range tokens {
		byHash[sha256.Sum256([]byte(token))] = access
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		given = strings.TrimSpace(given)
		access, known := byHash[sha256.Sum256([]byte(given))]
		if len(byHash) == 0 {
			access = serve.Access{Write: []string{everyScope}}
		}
		switch {
		case isFromPage(r):
			fail(w, http.StatusForbidden, "requests from web pages are refused; call this server from your own backend")
		case len(byHash) == 0 && !namesLoopback(r.Host): // a page's own name may resolve to this machine
			fail(w, http.StatusForbidden, "the Host header is not a loopback name; use localhost or 127.0.0.1, or give the server a token")
		case len(byHash) > 0 && r.URL.Path != "/healthz" && (!known || given == "" || !strings.EqualFold(scheme, "Bearer")):
			w.Header().Set("WWW-Authenticate", "Bearer")
			fail(w, http.StatusUnauthorized, `the token is missing or wrong; send the header "Authorization: Bearer TOKEN"`)
		default:
			next.ServeHTTP(w, r.WithContext(context.WithValue(serve.WithAccess(r.Context(), access), accessKey{}, access)))
		}
	})
}

// forAll guards a route that concerns every scope.
func forAll(e effect, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		access, _ := r.Context().Value(accessKey{}).(serve.Access)
		if slices.Contains(access.Write, everyScope) || e == reading && slices.Contains(access.Read, everyScope) {
			next.ServeHTTP(w, r)
		} else {
			fail(w, http.StatusForbidden, `this route concerns every scope, and the token is limited; use one with "*"`)
		}
	})
}

// isFromPage goes by headers that a page cannot remove. An address typed into
// the browser has the site "none".
func isFromPage(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return r.Header.Get("Origin") != "" || site != "" && site != "none"
}

func namesLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
