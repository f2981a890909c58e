package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// A Class says what is worth doing about an Error.
type Class int

// The classes of Error.
const (
	// Busy is a rate limit or a server's own error: nothing was charged, and a retry may work.
	Busy Class = iota
	// Lost is a timeout, a cut connection or a garbled answer: a retry may work, but the request may have been charged.
	Lost
	// Unreachable means that no connection was made.
	Unreachable
	// TooLong means that the prompt does not fit the model.
	TooLong
	// Rejected means that the server will not take this request, for a reason that may or may not hold for others.
	Rejected
	// Fatal means that no request will work until a setting, a key or an account is fixed.
	Fatal
	// QueueFull means that a batch holds more tokens than the account may have waiting. Nothing was charged.
	QueueFull
	// These three are replies that a server sends as errors. Chat returns them as a Reply.
	blocked
	declined
	cutOff
)

// An Error is a request that got no reply. Its text holds no key.
type Error struct {
	Class   Class
	Message string
	// Status is the HTTP status, if there was one.
	Status int
	// RetryAfter is how long the server asked the client to wait.
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Message }

// Temporary says whether the same request may work later.
func (e *Error) Temporary() bool { return e.Class == Busy || e.Class == Lost || e.Class == Unreachable }

func errorf(class Class, format string, args ...any) *Error {
	return &Error{Class: class, Message: fmt.Sprintf(format, args...)}
}

// ClassOf returns an error's class. One that no provider made is Fatal.
func ClassOf(err error) Class {
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Class
	}
	return Fatal
}

// replyOrError turns an error that stands for a reply into that reply.
func replyOrError(err error) (Reply, error) {
	switch ClassOf(err) {
	case blocked:
		return Reply{Finish: Filtered, Refusal: err.Error()}, nil
	case declined:
		return Reply{Finish: Refused, Refusal: err.Error()}, nil
	case cutOff:
		return Reply{Finish: Length}, nil
	}
	return Reply{}, err
}

const maxErrorText = 400

// statusError classifies an HTTP error by its status and body, whose shape differs from server to server.
func (s Settings) statusError(status int, header http.Header, body []byte) *Error {
	if first := gjson.GetBytes(body, "0"); first.Get("error").Exists() { // Gemini sends a list of one error
		body = []byte(first.Raw)
	}
	field := func(paths ...string) string {
		for _, path := range paths {
			if value := gjson.GetBytes(body, path); value.Type == gjson.String && value.Str != "" {
				return value.Str
			}
		}
		return ""
	}
	message := cmp.Or(field("error.message", "message", "error", "detail"), string(body), http.StatusText(status))
	message = Clip(strings.Join(strings.Fields(s.redact(message)), " "), maxErrorText)
	openRouterCode := field("error.metadata.error_type")
	details := strings.ToLower(strings.Join([]string{
		field("error.code", "code"), field("error.type"), field("error.innererror.code"),
		field("error.details.error_code"), openRouterCode, message,
	}, " "))
	mentions := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(details, word) })
	}
	fail := func(class Class, advice string) *Error {
		e := errorf(class, "the server answered %d: %s", status, message)
		e.Status = status
		if advice != "" {
			e.Message += " (" + advice + ")"
		}
		return e
	}

	// A timeout that says "took too long" does not mean a long prompt. llama.cpp answers a long prompt with status
	// 500.
	aboutTheRequest := status <= http.StatusInternalServerError && status != http.StatusTooManyRequests &&
		!mentions("took too long", "taking too long")

	switch {
	case status/100 == 3:
		return fail(Fatal, "it redirects, and flow sends a key nowhere else: set base_url to the new address")
	case status < 500 && mentions("content_filter", "content_policy", "responsibleaipolicyviolation", "invalid_prompt",
		"content filtering policy", "input was flagged"):
		return &Error{Class: blocked, Message: message}
	// OpenRouter's moderation and guardrails answer 403 for one text. A firewall's page has no error.message.
	case status == http.StatusForbidden && (gjson.GetBytes(body, "error.metadata.reasons").Exists() ||
		strings.HasPrefix(strings.ToLower(field("error.message")), "request blocked")):
		return &Error{Class: blocked, Message: message}
	case openRouterCode == "refusal":
		return &Error{Class: declined, Message: message}
	case status == http.StatusBadRequest &&
		(openRouterCode == "max_tokens_exceeded" || mentions("could not finish the message")):
		return fail(cutOff, "")
	case mentions("token_limit_exceeded") && mentions("enqueued"):
		return fail(QueueFull, "")
	case mentions("spend_limit", "usage_limit_exceeded", "api usage limits", "key limit exceeded"):
		return fail(Fatal, "the account has reached its spending limit")
	case status == http.StatusUnauthorized, status == http.StatusForbidden, mentions("valid api key", "api key not valid"),
		s.KeyWithheld != "" && status < 500 && mentions("authorization header", "api key"):
		return fail(Fatal, cmp.Or(s.KeyWithheld, "check the key"))
	case status == http.StatusPaymentRequired,
		mentions("insufficient_quota", "credit balance", "credit_balance", "billing_hard_limit"):
		return fail(Fatal, "the account has no credit left")
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		return fail(Fatal, "check the model's name and base_url")
	case status == http.StatusTooManyRequests && mentions("request too large"):
		return fail(TooLong, "it is larger than the account's quota for a minute")
	case status == http.StatusRequestEntityTooLarge,
		aboutTheRequest && mentions("context_length", "context length", "context size", "context window", "too long",
			"too large"):
		return fail(TooLong, "")
	case status == http.StatusNotImplemented:
		return fail(Fatal, "")
	case status >= 500, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout, status == http.StatusConflict:
		e := fail(Busy, "")
		e.RetryAfter = retryAfter(header)
		return e
	case mentions("model_not_found", "invalid model", "not a valid model", "unknown model"), mentions("model") &&
		mentions("does not exist", "not found"):
		return fail(Fatal, "check the model's name")
	case mentions("unsupported_parameter", "unsupported_value", "unsupported parameter", "unrecognized request argument"):
		return fail(Fatal, "see omit, max_tokens_field and structured in the model block")
	}
	return fail(Rejected, "")
}

func retryAfter(header http.Header) time.Duration {
	const longest = 365 * 24 * time.Hour
	for _, form := range []struct {
		name string
		unit time.Duration
	}{{"Retry-After-Ms", time.Millisecond}, {"Retry-After", time.Second}} {
		if count, err := strconv.ParseFloat(header.Get(form.name), 64); err == nil && count >= 0 {
			return time.Duration(min(count*float64(form.unit), float64(longest)))
		}
	}
	if when, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(0, time.Until(when))
	}
	return 0
}

// failure classifies an error that an SDK returned.
func (s Settings) failure(ctx context.Context, err error) error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		err = withAddress.Err // the address may hold a secret
	}
	message := Clip(s.redact(err.Error()), maxErrorText)
	operation, _ := errors.AsType[*net.OpError](err)
	if (operation != nil && (operation.Op == "dial" || operation.Op == "proxyconnect")) ||
		strings.Contains(message, "tls: ") || errors.Is(err, http.ErrSchemeMismatch) {
		return errorf(Unreachable, "cannot reach the server: %s", message)
	}
	return errorf(Lost, "no usable answer from the server: %s", message)
}

// minKeyLength keeps a placeholder such as "EMPTY" from being redacted as if it were a real key.
const minKeyLength = 8

func (s Settings) redact(text string) string {
	if len(s.Key) < minKeyLength {
		return text
	}
	return strings.ReplaceAll(text, s.Key, "[key]")
}

// redacted keeps a server that echoes the key from getting it recorded.
func (s Settings) redacted(reply Reply) Reply {
	if len(s.Key) < 2*minKeyLength { // a short key may be a word, which a model may well use
		return reply
	}
	if reply.Content != nil {
		reply.Content = new(s.redact(*reply.Content))
	}
	reply.Reasoning, reply.Refusal, reply.Served = s.redact(reply.Reasoning), s.redact(reply.Refusal), s.redact(reply.Served)
	reply.Finish = Finish(s.redact(string(reply.Finish)))
	return reply
}

// Clip shortens text to about limit bytes.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
