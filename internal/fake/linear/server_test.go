package fakelinear_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	fakelinear "github.com/openswarm/openswarm/internal/fake/linear"
)

func post(t *testing.T, server *fakelinear.Server, authorization, query string) (status int, body string, err error) {
	t.Helper()
	payload, err := json.Marshal(map[string]string{"query": query})
	if err != nil {
		t.Fatal(err)
	}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL, bytes.NewReader(payload))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", authorization)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	return response.StatusCode, string(reply), err
}

func TestItRefusesWhatLinearDoes(t *testing.T) {
	t.Parallel()
	server := fakelinear.New(t)
	server.AddIssue(fakelinear.Issue{})
	const comment = `mutation { commentCreate(input: {id: "7f1c1d3e-5b7a-4c59-9a55-0d1f6f0c2b11", issueId: "ENG-1", body: "Hello"}) { success } }`
	for _, test := range []struct {
		scheme, query string
		status        int
		want          string
	}{
		{"Bearer ", `{ teams { nodes { id } } }`, 401, "AUTHENTICATION_ERROR"},
		{"", `{ teams { nodes { colour } } }`, 400, "GRAPHQL_VALIDATION_FAILED"},
		{"", `{ issues(first: 100) { nodes { comments { nodes { id } } labels { nodes { id } } } } }`, 400, "Query too complex"},
		{"", `{ teams(first: 251) { nodes { id } } }`, 200, "first must be"},
		{"", `{ a: issue(id: "ENG-1") { id } b: issue(id: "ENG-2") { id } }`, 200, `{"data":null,"errors":[{"message":"Entity not found: Issue"`},
		{"", `mutation { issueUpdate(id: "ENG-1", input: {stateId: null}) { success } }`, 200, "has a null field"},
		{"", comment, 200, `{"success":true}`},
		{"", comment, 200, "conflict on insert of Comment"},
	} {
		status, body, err := post(t, server, test.scheme+server.APIKey, test.query)
		if err != nil || status != test.status || !strings.Contains(body, test.want) {
			t.Errorf("%s\ngot %d %s %v, want %d with %s", test.query, status, body, err, test.status, test.want)
		}
	}
	if requests, writes := server.Requests(), server.Writes(); requests != 8 || writes != 1 {
		t.Errorf("counted %d requests and %d writes, want 8 and 1", requests, writes)
	}
}

func TestAHookDropsAMutationBeforeOrAfterItLands(t *testing.T) {
	t.Parallel()
	for dropApplied, wantComments := range map[bool][]int{false: {0}, true: {0, 1}} {
		server := fakelinear.New(t)
		server.AddIssue(fakelinear.Issue{})
		counts := make(chan int, 2)
		server.OnMutation(func(m fakelinear.Mutation) fakelinear.Verdict {
			if counts <- len(server.Issue(m.Issue).Comments); m.Operation == "greet" && m.Applied == dropApplied {
				close(counts)
				return fakelinear.Drop
			}
			return fakelinear.Proceed
		})
		changed := server.Changed()
		if _, body, err := post(t, server, server.APIKey, `mutation greet { commentCreate(input: {issueId: "ENG-1", body: "Hello"}) { success } }`); err == nil {
			t.Fatalf("got the reply %s, want none", body)
		}
		<-changed
		var got []int
		for count := range counts {
			got = append(got, count)
		}
		if !slices.Equal(got, wantComments) || server.Writes() != slices.Max(wantComments) {
			t.Errorf("the hook saw %v comments and %d writes landed, want %v", got, server.Writes(), wantComments)
		}
	}
}
