package contestant

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
)

// A server is a contestant that answers the routes of serve.
type server struct {
	spec   *Spec
	client http.Client
	token  string
	scope  string
}

func newServer(spec *Spec) *server {
	return &server{spec: spec, client: http.Client{
		// A redirect would take the messages to an address that the config does not name.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// begin takes a random scope, which neither another run nor a killed one can have used.
func (s *server) begin(context.Context, Terms) error {
	s.scope, s.token = strings.ToLower(rand.Text()), strings.TrimSpace(os.Getenv(s.spec.TokenEnv))
	if s.spec.TokenEnv != "" && s.token == "" {
		return fmt.Errorf("token_env names %s, which is not set; put the server's token there", s.spec.TokenEnv)
	}
	return nil
}

func (s *server) call(ctx context.Context, r route, body any) ([]byte, error) {
	request, err := s.request(ctx, r, body)
	if err != nil {
		return nil, err
	}
	response, err := s.client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("%s did not answer (%w); check that it is running", s.spec.URL, failed.Err)
	} else if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, mostAnswerBytes+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("its answer broke off: %w", err)
	case len(answer) > mostAnswerBytes:
		return nil, errTooLong
	case response.StatusCode/100 == 2:
		return answer, nil
	}
	err = fmt.Errorf("%s %s answered %d, %s", r.method, request.URL, response.StatusCode, excerpt(answer))
	switch response.StatusCode {
	case http.StatusUnauthorized:
		err = fmt.Errorf("%w; put its token in a variable, and name that with the policy's token_env", err)
	case http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented:
		err = fmt.Errorf("%w: %w", errNoRoute, err)
	}
	return nil, err
}

func (s *server) request(ctx context.Context, r route, body any) (*http.Request, error) {
	var content []byte
	if body != nil {
		var err error
		if content, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, r.method, strings.TrimRight(s.spec.URL, "/")+"/v1/scopes/"+s.scope+r.path, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if s.token != "" {
		request.Header.Set("Authorization", "Bearer "+s.token)
	}
	request.Header.Set("Mempolicy-Count", "text") // or serve would count its dates against max_tokens
	return request, nil
}

func (*server) close() {}
