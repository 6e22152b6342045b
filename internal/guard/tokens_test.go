package guard_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/openswarm/openswarm/internal/guard"
)

func jwt() string {
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"ES256","typ":"JWT"}`)) + "." + encode([]byte(`{"iss":"made up","exp":1}`)) + "." +
		random(mixed, 86)
}

func TestATokenIsMaskedWholeWhereverItStands(t *testing.T) {
	t.Parallel()
	for name, token := range map[string]string{
		"GitHub installation": "ghs_" + "123456_" + jwt(),
		"Slack app":           "xapp-" + "1-A" + random(upper, 10) + "-1234567890123-" + random(hex, 64),
		"Atlassian user":      "ATATT3" + random(mixed, 177) + "=" + random(upper, 8),
		"Atlassian access":    "ATCTT3" + random(mixed, 177) + "=" + random(upper, 8),
		"GitLab routable":     "glpat-" + random(mixed, 40) + ".01." + random(hex, 9),
		"GitLab, long":        "gldt-" + random(mixed, 20) + "_-" + random(mixed, 8),
		"GitHub, long":        "gho_" + random(mixed, 70),
		"Groq":                "gsk_" + random(mixed, 52),
		"Shopify":             "shpat_" + random(hex, 32),
		"npm":                 "npm_" + random(mixed, 36),
	} {
		for _, frame := range []string{
			"%", `key = "%"`, "https://x:%@host/", "?a=%&b", "[%, 1]", "<key>%</key>", `one\n%\n`, "KEY_%", "İİİ % İ",
			strings.Repeat(token[:5]+" ", 341) + "%", strings.Repeat(token[:5]+" ", 675) + "%",
		} {
			got, want := guard.Mask(strings.Replace(frame, "%", token, 1)), strings.Replace(frame, "%", "[redacted]", 1)
			if got != want {
				t.Errorf("%s in %.30q: got …%s", name, frame, got[max(len(got)-80, 0):])
			}
		}
		expect(t, name, edited("f", "", token).check(t, guard.Rules{}).Refused, "f holds a")
	}
}

func TestOrdinaryTextIsNoToken(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"tss_create_thread_specific_key(&key)", "prf_hmac_sha256_expand_label", "lip_syncAnimationController",
		"polar_at_index_of_nearest_vertex",
		"api_live.fetchAllPendingOrdersByID()", "s.ListenAndServeWithOption(x)", "SLACK_APP_TOKEN=xapp-1-A111-222-xyz",
		"const token = '" + jwt() + "'", "mongodb://root:" + "secret@localhost:27017/test",
		"curl -u admin:" + "hunter22 localhost",
		"datadog_commit = '" + random(hex, 40) + "'", "password = '" + random(mixed, 24) + "'",
		"sk_test_" + random(mixed, 24),
		strings.Repeat("ATATGCCGTAGCTA", 10), random(mixed, 80) + "_xai-" + random(mixed, 80),
	} {
		if got := guard.Mask(text); got != text {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestNamesAndPlaceholdersAreNoTokens(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"lip_landmarks_3d_normalized = 1", "lip_sync_model_v2_256x256", "/assets/lip_gloss_pink_a8f3c2d1.png",
		"/assets/lip_gloss_" + random(hex, 32) + ".png", "tss_log2fc_threshold_value=1", "tss_H3K4me3_signal_matrix",
		"tss_enrichment_hg38_2kb_window", "int prf_hmac_sha256_aes128cbc_test(void);", "tss_hg38_2kb_v2_256x256_q30",
		"prf_AES128_XCBC_testVectors_RFC4434", "pina_colada_recipe_1080x1920_thumb.jpg",
		"polar_at_theta_0p5_radius_2p0", "persona_production_configurations_internationalization",
		"hf_" + "loadPretrainedTokenizerFromHubName(x)", "ATCTT" + random("ACGTNRYacgt", 120),
		"SG." + "Infrastructure.Persistence.Repositories.CustomerOrderRepositoryTests;",
		"pscale_pw_" + "YOUR_PASSWORD_GOES_HERE_0123456789", "tskey-api-" + "xxxxxCNTRL-your-api-key-goes-here",
		"shpat_" + hex + hex, "glpat-" + "your-personal-access-token", "glrt-" + "YOUR_RUNNER_TOKEN_HERE",
		"sk-ant-api03-" + "your-anthropic-api-key-goes-here-replace-me",
		"xoxb-" + "1234567890-1234567890-your-bot-token",
		"AIza" + "SyYOUR_GOOGLE_MAPS_API_KEY_GOES_HERE", random(mixed, 80) + "+AKIA" + random(upper, 16) + "/",
	} {
		got := guard.Mask(text)
		if got != text {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestATokenIsFoundAfterAnEscapeOrASign(t *testing.T) {
	t.Parallel()
	urlSafe := mixed + "-_"
	for _, token := range []string{
		"ghp_" + random(mixed, 36), "sk-ant-api03-" + random(urlSafe, 95), "AKIA" + random(upper, 16),
		"ya29.c." + random(urlSafe, 300), "1//0g" + random(urlSafe, 98), "whsec_" + random(mixed, 32),
		"ATBB" + random(mixed, 24) + strings.ToUpper(random(hex, 8)), "dp.st.staging." + random(mixed, 43),
		"tskey-api-k" + random(mixed, 11) + "CNTRL-" + random(mixed, 33), "dp.ct." + random(mixed, 43),
		"tskey-auth-k" + random(mixed, 11) + "CNTRL-" + random(mixed, 33), "lip_" + random(mixed, 20),
		"A3-" + "FA2FPL-0PN3ZN-BTXDP-5QRTP-FAJVY-6PFQA",
		"tskey-client-k" + random(mixed, 11) + "CNTRL-" + random(mixed, 33), "glpat-" + random(urlSafe, 20),
		base64.RawStdEncoding.EncodeToString([]byte("1290837465019283746")) + ".G" + random(mixed, 5) + "." +
			random(urlSafe, 38),
	} {
		for _, before := range []string{
			"", "+", strings.Repeat("+word\n", 20) + "+", "q=Bearer+", "x%3A", "Bearer%20", "%253D", `\u003d`, `\x3d`,
			`\075`, "\x1b[32m", "\x1b[1;38;5;2m", `\033[0m`, "\x1b[2K",
		} {
			got := guard.Mask(before + token + "%40")
			if got != before+"[redacted]%40" {
				t.Errorf("%.12s after %.20q: got %.60q", token, before, got)
			}
		}
	}
}
