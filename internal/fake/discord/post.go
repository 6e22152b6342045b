package fakediscord

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	fakechat "github.com/openswarm/openswarm/internal/fake/chat"
)

const (
	maxContent    = 2000 // in code points
	maxNonce      = 25
	maxButtons    = 5 // in a row
	maxButtonID   = 100
	maxLabel      = 80
	maxUpload     = 10 << 20
	nonceLifetime = 3 * time.Minute
)

// OnPost has hook called twice for each post: before it is applied, and after
// that but before it is answered. The hook may block, and may call the server.
// nil removes it.
func (s *Server) OnPost(hook func(fakechat.Post) fakechat.Fate) { s.change(func() { s.hook = hook }) }

// ExpireNonces forgets every nonce, as Discord does after a few minutes.
func (s *Server) ExpireNonces() { s.change(func() { clear(s.nonces) }) }

type nonce struct {
	message fakechat.Message
	expires time.Time
}

type postBody struct {
	Content         string `json:"content"`
	Nonce           string `json:"nonce"`
	EnforceNonce    bool   `json:"enforce_nonce"`
	AllowedMentions struct {
		// Parse is nil unless it was sent as a list.
		Parse []string `json:"parse"`
		Users []string `json:"users"`
		Roles []string `json:"roles"`
	} `json:"allowed_mentions"`
	// Components is nil unless it was sent as a list.
	Components []struct {
		Buttons []fakechat.Button `json:"components"`
	} `json:"components"`

	files []fakechat.Attachment
}

func (s *Server) servePost(w http.ResponseWriter, r *http.Request) {
	body, refused := readPost(w, r)
	hook := func(fakechat.Post) fakechat.Fate { return fakechat.Proceed }
	s.change(func() {
		s.counts.Posts++
		if s.hook != nil {
			hook = s.hook
		}
		var needs []fakechat.Ability
		if r.PathValue("channel") != s.ChannelID {
			needs = append(needs, fakechat.PostInThreads)
		}
		refused = cmp.Or(s.admitWrite(w, r, needs...), refused)
	})
	if refused != nil {
		refused.write(w)
		return
	}

	message := body.message(r.PathValue("channel"))
	fate := hook(fakechat.Post{Message: message})
	if fate == fakechat.Proceed {
		s.change(func() { message = s.apply(message, body) })
		fate = hook(fakechat.Post{Message: message, Applied: true})
	}
	switch fate {
	case fakechat.Proceed:
		writeJSON(w, http.StatusOK, s.messageOnWire(message))
	case fakechat.HangUp:
		panic(http.ErrAbortHandler)
	case fakechat.Fail:
		(&refusal{status: http.StatusBadGateway}).write(w)
	case fakechat.Refuse:
		(&refusal{
			status: http.StatusBadRequest, Code: 200000, Message: "Message was blocked by automatic moderation",
		}).write(w)
	}
}

func (b *postBody) message(channelID string) fakechat.Message {
	message := fakechat.Message{
		ChannelID: channelID, Author: botUser(), Content: strings.TrimSpace(b.Content), Attachments: b.files,
		Pings: b.pings(),
	}
	for _, row := range b.Components {
		message.Buttons = append(message.Buttons, row.Buttons...)
	}
	return message
}

func (b *postBody) hasValidButtons() bool {
	ids := map[string]bool{}
	for _, row := range b.Components {
		for _, button := range row.Buttons {
			if len(row.Buttons) > maxButtons || ids[button.ID] || !hasLength(button.ID, maxButtonID) ||
				!hasLength(button.Label, maxLabel) {
				return false
			}
			ids[button.ID] = true
		}
		if len(row.Buttons) == 0 {
			return false
		}
	}
	return true
}

// hasLength reports whether text has from one to limit code points.
func hasLength(text string, limit int) bool {
	return text != "" && utf8.RuneCountInString(text) <= limit
}

// apply returns the new message, or the earlier one with its nonce. The caller holds the lock.
func (s *Server) apply(message fakechat.Message, body postBody) fakechat.Message {
	if earlier := s.nonces[body.Nonce]; body.EnforceNonce && time.Now().Before(earlier.expires) {
		return earlier.message
	}
	message = s.publish(message)
	if body.Nonce != "" {
		s.nonces[body.Nonce] = nonce{message: message, expires: time.Now().Add(nonceLifetime)}
	}
	return message
}

func readPost(w http.ResponseWriter, r *http.Request) (postBody, *refusal) {
	var body postBody
	if r.ContentLength > maxUpload {
		return body, &refusal{
			status: http.StatusRequestEntityTooLarge, Code: 40005, Message: "Request entity too large",
		}
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxUpload)
	switch err := body.decode(r); {
	case err != nil, utf8.RuneCountInString(body.Content) > maxContent, len(body.Nonce) > maxNonce,
		!body.hasValidButtons():
		return body, invalidBody()
	case strings.TrimSpace(body.Content) == "" && len(body.files) == 0:
		return body, &refusal{status: http.StatusBadRequest, Code: 50006, Message: "Cannot send an empty message"}
	}
	return body, nil
}

func (b *postBody) decode(r *http.Request) error {
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		return json.NewDecoder(r.Body).Decode(b)
	}
	parts, err := r.MultipartReader()
	if err != nil {
		return err
	}
	for {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		data, err := io.ReadAll(part)
		if err != nil {
			return err
		}
		if part.FormName() != "payload_json" {
			b.files = append(b.files, fakechat.Attachment{Name: part.FileName(), Text: string(data)})
		} else if err := json.Unmarshal(data, b); err != nil {
			return err
		}
	}
}

var mention = regexp.MustCompile(`@everyone|@here|<@([!&]?)(\d+)>`)

// pings is on the safe side: neither a backslash nor a code block stops a mention.
func (b *postBody) pings() bool {
	allowed := b.AllowedMentions
	for _, match := range mention.FindAllStringSubmatch(b.Content, -1) {
		kind, named := "users", allowed.Users
		if match[2] == "" {
			kind = "everyone"
		} else if match[1] == "&" {
			kind, named = "roles", allowed.Roles
		}
		if allowed.Parse == nil || slices.Contains(allowed.Parse, kind) || slices.Contains(named, match[2]) {
			return true
		}
	}
	return false
}
