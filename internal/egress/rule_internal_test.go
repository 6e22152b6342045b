package egress

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
)

func mustParse(t *testing.T, entries ...string) Allowlist {
	t.Helper()
	var rules Allowlist
	for _, entry := range entries {
		rule, err := ParseRule(entry)
		if err != nil {
			t.Fatalf("%q: %v", entry, err)
		}
		rules = append(rules, rule)
	}
	return rules
}

func TestAnEntryIsReadAsAUserTypesIt(t *testing.T) {
	t.Parallel()
	for entry, want := range map[string]Rule{
		"example.com":            {Host: "example.com"},
		"Example.COM.":           {Host: "example.com"},
		"https://example.com/":   {Host: "example.com", Port: 443},
		"http://example.com:81":  {Host: "example.com", Port: 81, Direct: true},
		"postgres://db:5432":     {Host: "db", Port: 5432, Direct: true},
		"*.example.com:8443":     {Host: "*.example.com", Port: 8443, Direct: true},
		"*":                      PublicWeb,
		"::1":                    {Host: "::1"},
		"[0:0::1]:11434":         {Host: "::1", Port: 11434, Direct: true},
		"[::ffff:10.0.0.5]:5432": {Host: "10.0.0.5", Port: 5432, Direct: true},
	} {
		if got := mustParse(t, entry)[0]; got != want {
			t.Errorf("%q is %+v, want %+v", entry, got, want)
		}
	}
}

func TestABadEntryIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	for want, entries := range map[error][]string{
		errNoHost: {
			"", ":80", "a.com, b.com", "a.com b.com", "*example.com", "a.*.com", ".example.com", "bücher.example",
			"5432", "*.10.0.0.1", "10.0.0.256", "ftp://example.com", "db:postgres", "[fe80::1%25eth0]:80",
			strings.Repeat("a.", 130) + "com",
		},
		errBadPort: {"example.com:0", "example.com:65536"},
		errUser:    {"git@github.com"},
		errPath:    {"github.com/acme", "https://github.com/acme/", "10.0.0.0/8"},
	} {
		for _, entry := range entries {
			if _, err := ParseRule(entry); !errors.Is(err, want) {
				t.Errorf("%q: got %v, want %v", entry, err, want)
			}
		}
	}
}

func TestRulesOpenTheHostsOfURLsAndNeverTheWholeWeb(t *testing.T) {
	t.Parallel()
	got := Rules("https://user:secret@mirror.example/npm/", "127.0.0.1:80", "*.example.com", "", "file:///x",
		"https://*/")
	want := Allowlist{{Host: "mirror.example", Port: 443}, {Host: "127.0.0.1", Port: 80}, {Host: "*.example.com"}}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAListOpensOnlyItsHostsAndPorts(t *testing.T) {
	t.Parallel()
	list := mustParse(t, "example.com", "*.corp.test", "db.test:5432")
	for d, want := range map[Destination]reach{
		{"example.com", 443}: anywhere, {"example.com", 80}: anywhere, {"db.test", 5432}: anywhere,
		{"a.corp.test", 443}: privateToo, {"a.b.corp.test", 80}: privateToo,
		{"example.com", 22}: nowhere, {"db.test", 443}: nowhere, {"corp.test", 443}: nowhere,
		{"127.0.0.1", 80}:        nowhere,
		{"www.example.com", 443}: nowhere, {"evilcorp.test", 443}: nowhere, {"example.com.evil.test", 443}: nowhere,
	} {
		if got := list.reachOf(d); got != want {
			t.Errorf("%s has the reach %d, want %d", d, got, want)
		}
	}
	web := slices.Concat(list, Allowlist{PublicWeb})
	for d, want := range map[Destination]reach{
		{"other.test", 443}: publicOnly, {"other.test", 22}: nowhere, {"example.com", 443}: anywhere,
	} {
		if got := web.reachOf(d); got != want {
			t.Errorf("with the web, %s has the reach %d, want %d", d, got, want)
		}
	}
}

// No packet is sent here.
func TestEachAddressNeedsTheReachOfItsRange(t *testing.T) {
	t.Parallel()
	attached := prefixes("2a01:4f8:1:2::5/64 95.216.1.7/32")
	for least, addresses := range map[reach]string{
		publicOnly: `1.1.1.1 172.32.0.1 100.128.0.1 95.216.1.8 2606:4700::1111 ::ffff:1.1.1.1 64:ff9b::101:101`,
		privateToo: `127.0.0.1 127.9.9.9 0.0.0.0 10.1.2.3 172.31.0.1 192.168.1.1 100.64.0.1 198.18.0.1 224.0.0.1
			255.255.255.255 :: ::1 ::ffff:127.0.0.1 ::7f00:1 fc00::1 fec0::1 ff02::1 64:ff9b::a00:1 64:ff9b:1::1
			2002:7f00:1:: 2001::1 95.216.1.7 2a01:4f8:1:2::99`,
		anywhere: `169.254.169.254 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe fe80::1%eth0 fd00:ec2::254 fd20:ce::254
			168.63.129.16 100.100.100.200`,
	} {
		for text := range strings.FieldsSeq(addresses) {
			ip := netip.MustParseAddr(text)
			if !least.includes(ip, attached) || (least-1).includes(ip, attached) {
				t.Errorf("%s should be open from the reach %d on, and no sooner", ip, least)
			}
		}
	}
}

func TestForwardsServeEntriesWithAPortAndAllOnLoopback(t *testing.T) {
	t.Parallel()
	list := mustParse(t, "example.com", "*.example.com:5432", "localhost:5432", "127.0.0.1:5432", "0.0.0.0:11434",
		"db.test:5432", "db.test:6379", "cache.test:6379", "10.0.0.5:3306", "10.0.0.6", "127.0.0.2")
	list = append(list, Rules("https://mirror.test:8443/npm", "http://127.0.0.1:4873/")...)
	var got strings.Builder
	for _, f := range list.Forwards() {
		fmt.Fprintln(&got, f.Listen, f.To, f.Alias, f.NeedsPrivilege())
	}
	const want = `10.0.0.5:3306 10.0.0.5:3306 false true
127.0.0.1:4873 127.0.0.1:4873 false false
127.0.0.1:5432 localhost:5432 false false
127.0.0.1:11434 0.0.0.0:11434 false false
127.0.0.2:80 127.0.0.2:80 false true
127.0.0.2:443 127.0.0.2:443 false true
127.77.0.1:5432 db.test:5432 true false
127.77.0.1:6379 db.test:6379 true false
127.77.0.2:6379 cache.test:6379 true false
[::1]:5432 localhost:5432 false false
`
	if got.String() != want {
		t.Errorf("got:\n%swant:\n%s", &got, want)
	}
}

func TestTheAdviceNeverOpensACloudsMetadata(t *testing.T) {
	t.Parallel()
	metadata := []string{"169.254.169.254", "[fd00:ec2::254]:8080", "metadata.google.internal"}
	if got := Advice(append(metadata, "example.com")); !strings.Contains(got, `allow: ["example.com"]`) {
		t.Errorf("beside another host, it is %q", got)
	}
	if got := Advice(metadata); HasAdvice(got) || !strings.Contains(got, "credentials") {
		t.Errorf("it is %q", got)
	}
}
