package redact

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// The secrets are put together at run time, so that scanners find none in the source.
func noise(n int) string { return strings.Repeat("Q7ZK4", n)[:n] }

func randomText(r *rand.Rand, alphabet string, n int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(text)
}

// In these layouts, § stands for the secret.
var (
	// anyPasswordLayouts give away even a plain word.
	anyPasswordLayouts = []string{
		// Shells
		"DB_PASSWORD=§", "export SESSION_SECRET=§", `declare -x X_API_KEY="§"`, "GITHUB_TOKEN='§'", "PGPASSWORD=§ psql shop",
		"export DB_PASS=§; make", "MYSQL_PWD=§", "SECRET_KEY_BASE=§", "DB_PASSWORD_PROD=§ # the live one", "DB_PASSWORD_REPLICA=§",
		"set -x DB_PASSWORD §", "set -gx API_TOKEN '§'", "DB_PASSWORD §", "setenv DB_PASSWORD §", "ENV DB_PASSWORD §",
		"typeset -x SMTP_PASS=§", `$env:DB_PASSWORD = "§"`, `$env:API_KEY='§'`, "DB_PASSWORD                    §",
		"Name  : DB_PASSWORD\nValue : §", `$env.DB_PASSWORD = "§"`, "│ DB_PASSWORD     │ §      │", "│ 3 │ API_TOKEN │ § │",
		"DB_PASSWORD=§^M$", "$DB_PASSWORD[1]: |§|", "docker run -e POSTGRES_PASSWORD=§ -d postgres", `echo "DB_PASSWORD=§" >> .env`,
		`printf 'A=1\nDB_PASSWORD=§\n'`,
		// Files of settings
		`  "password": "§",`, `{"user":"bob","client_secret":"§","n":1}`, `"{\"apiKey\":\"§\",\"n\":1}"`, `{'password': '§'}`,
		`"{\\\"password\\\":\\\"§\\\"}"`, `["PATH=/bin","DB_PASSWORD=§","A=b"]`, `{"name":"DB_PASSWORD","value":"§"}`,
		"  password: §", "      POSTGRES_PASSWORD: §", "      - MYSQL_ROOT_PASSWORD=§", "  api-key: '§' # ours", "  GITHUB_TOKEN: §",
		"- name: DB_PASSWORD\n  value: §", "- name: API_TOKEN\n  value: \"§\"", "\"name\": \"DB_PASSWORD\",\n\"value\": \"§\"",
		"db:\n  password: |\n    §\n  user: bob", "secret: >-\n  §", "- name: API_KEY\n  value: |\n    §\n- name: PORT",
		`password = "§"`, "password = §", "password=§", "spring.datasource.password=§", `  db_password   = "§"`, `password = """§"""`,
		"<password>§</password>", `<add key="ApiKey" value="§" />`, `<user name="bob" password="§"/>`,
		`<entry key="db.password">§</entry>`, "<key>Password</key>\n<string>§</string>", "<secret><![CDATA[§]]></secret>",
		"ParameterKey=DBPassword,ParameterValue=§", "define('DB_PASSWORD', '§');", `'password' => '§',`, `password := "§"`,
		`API_KEY: str = "§"`, `os.environ["API_KEY"] = "§"`, "requirepass §", "CREATE USER bob WITH PASSWORD '§';",
		"CREATE USER bob IDENTIFIED BY '§';", "args:\n  - --password\n  - §", "\"args\": [\n  \"--api-key\",\n  \"§\"\n]",
		"  password: &shared §", "  password: !!str §", `BUNDLE_GEMS__EXAMPLE__COM: "bob:§"`, "BUNDLE_GEMS__EXAMPLE__IO=bob:§",
		// URLs and connection strings
		"https://example.com/?user=bob&password=§&n=1", "GET /v1?access_token=§ HTTP/1.1",
		`"https://example.com/x?a=1\u0026api_key=§"`, "Server=db;User Id=sa;Password=§;Encrypt=true", "Driver={x};Uid=sa;Pwd=§",
		"host=db password=§ dbname=shop", "jdbc:mysql://db/shop?user=bob&password=§", "https://bob:§@example.com",
		"root:§@tcp(db:3306)/shop",
		// Commands
		"mysql -u root -p§ shop", "/usr/bin/mysqldump -uroot -p'§' shop", "curl -s -u bob:§ https://example.com",
		`curl --user "bob:§" x`, "curl https://example.com \\\n  -H 'Accept: a; b' \\\n  -u bob:§", "tool --password § run",
		"tool --api-key=§", `tool --token "§"`, "sshpass -p § ssh -p 22 host", "redis-cli -h redis -a § ping",
		"docker login -u bob -p § example.com", "mongosh -u bob -p §", "sqlcmd -S db -U sa -P '§'", "keytool -list -storepass §",
		"openssl rsa -passin pass:§ -in a", "java -Ddb.password=§ -jar a.jar", "smbclient -U bob%§ //host/share",
		"ldapsearch -x -w § -b dc=a", "helm install --set auth.password=§ db", "curl -fsSLu bob:§ x", `curl -b "session=§" x`,
		"http -a bob:§ example.com", "echo § | docker login --password-stdin", "redis-cli AUTH §", "echo 'bob:§' | chpasswd",
		`ConvertTo-SecureString "§" -AsPlainText`, "ALTER USER bob IDENTIFIED WITH caching_sha2_password BY '§';",
		"variable \"db_password\" {\n  type = string\n  default = \"§\"", "<ns:password>§</ns:password>", `var password string = "§"`,
		"\"Name\": \"/prod/db/password\",\n\"Type\": \"SecureString\",\n\"Value\": \"§\",",
		"sqlplus -S bob/§@db:1521/shop", "sqlplus bob/§", "htpasswd -cb .htpasswd bob §", "htpasswd -nbB bob § | tee users",
		// Tools' files and prompts
		"machine example.com login bob password §", "  password §", "db.example.com:5432:shop:bob:§", "*:*:*:postgres:§",
		"//registry.example.com/:_authToken=§", "aws_secret_access_key = §", "    oauth_token: §", "X-Api-Key: §",
		"AWS Secret Access Key [None]: §", "Enter password: §", "Password for 'https://bob@example.com': §", "Unseal Key 1: §",
	}
	// mixedLayouts might be code or prose, if the secret were a plain word.
	mixedLayouts = []string{
		"    password = §", "token: §", "login failed, password: § user: bob", "{User:bob Password:§}",
		"{user: bob, password: §, n: 1}", "level=info token=§ msg=done", "password    §", "| password | § |",
		"Authorization: Bearer §", "> authorization: Basic §", `curl -H "Authorization: token §" x`, `{"Authorization":["Bearer §"]}`,
		"map[Authorization:[Bearer §]]", "PRIVATE-TOKEN: §", "> Cookie: lang=en; sid=§",
		"< Set-Cookie: id=§; Path=/; SameSite=Strict", "curl --cookie 'id=§' x", `["--password", "§"]`,
		"DB_PASSWORD=§ migrate up", "The password is §",
		"DB_PASSWORD= §", "Authorization:Bearer §", "git config user.password §", "AUTH=§", "Your password is: §",
		"Initial Root Token: §", "aws configure set aws_secret_access_key §",
		"DB_PASSWORD=${DB_PASSWORD:-§}", `: "${API_TOKEN:=§}"`, `A=${DB_PASSWORD:-"§"}`, "  password: ${DB_PASSWORD:§}",
		"const secret = process.env.JWT_SECRET || '§';", `env["API_KEY"] ?? "§"`, `os.getenv("DB_PASSWORD") or "§"`,
		`user = "bob:§"`, "proxy-user = bob@example.com:§",
	}
	// generatedLayouts give away only a value that a program has made up.
	generatedLayouts = []string{
		"STRIPE_KEY=§", "API_KEY_BACKUP=§", `"auth": "§"`, "_auth=§", "    client-key-data: §", "  tls.key: §",
		"  .dockerconfigjson: §", "https://example.com/f?X-Amz-Signature=§&n=1", "https://example.com/f?sv=1&sig=§",
		"https://example.com/maps?key=§", "Authorization: AWS4-HMAC-SHA256 SignedHeaders=host, Signature=§", "sent Bearer § to it",
		"https://§@example.com/repo.git", "curl -u §: x", "token                §", "secret_id            §", "vault login §",
		"vault operator unseal §", "PrivateKey = §", "\"unseal_keys_b64\": [\n  \"§\"\n]", "Your token:\n  §",
		"npm config set //example.com/:_authToken §", "AccountName=a;AccountKey=§;B=c", "GITHUB_PAT=§",
	}
	// linePrefixes are what pagers, searches, diffs, logs and comments put in front of a line.
	linePrefixes = []string{
		"", "    12\t", "12:", "conf/a.env:12:", "+", "-", "# ", "// ", "web-1  | ", "2025-01-02T03:04:05Z INFO ", "bob@host:~$ ",
	}
)

// masksJust checks that the secret in a layout is masked, and nothing else.
func masksJust(t *testing.T, layout, secret string) {
	t.Helper()
	lines := strings.Split(strings.Replace(layout, "§", secret, 1), "\n")
	got := strings.ReplaceAll(strings.Join(Mask(append(lines, "$"), 0), "\n"), string(blockFiller), string(filler))
	if want := strings.Replace(layout, "§", strings.Repeat(string(filler), len(secret)), 1) + "\n$"; got != want {
		t.Errorf("%q with %q gives %q", layout, secret, strings.ReplaceAll(got, string(filler), "#"))
	}
}

func withPrefix(prefix, text string) string {
	return prefix + strings.ReplaceAll(text, "\n", "\n"+prefix)
}

func TestSecretsAreFoundByTheirNames(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	generated := []string{randomText(r, alphanumeric, 32), randomText(r, decimal+"abcdef", 40), randomText(r, alphanumeric, 300)}
	for _, layout := range anyPasswordLayouts {
		masksJust(t, layout, "postgres")
	}
	for _, layout := range slices.Concat(anyPasswordLayouts, mixedLayouts) {
		masksJust(t, layout, "hunter2")
	}
	for _, layout := range allLayouts() {
		for _, secret := range generated {
			masksJust(t, layout, secret)
		}
	}
}

func allLayouts() []string {
	return slices.Concat(anyPasswordLayouts, mixedLayouts, generatedLayouts)
}

func TestSecretsBehindPrefixes(t *testing.T) {
	secret := randomText(rand.New(rand.NewPCG(3, 4)), alphanumeric, 32)
	commonest := []string{"DB_PASSWORD=§", "  password: §", "password = §", `"password": "§"`, "mysql -p§", "db:5432:shop:bob:§"}
	for _, prefix := range linePrefixes {
		for _, layout := range allLayouts() {
			masksJust(t, withPrefix(prefix, layout), secret)
		}
		for _, layout := range commonest {
			masksJust(t, withPrefix(prefix, layout), "hunter2")
			masksJust(t, withPrefix(prefix, layout), "postgres")
		}
	}
}

func TestAwkwardPasswords(t *testing.T) {
	layouts := []string{"DB_PASSWORD=§", `DB_PASSWORD="§"`, "export DB_PASSWORD='§'", `{"password":"§"}`, "  password: §", "password = §"}
	for _, secret := range []string{
		"123456", "changeme", "secret", "p@ssw0rd!", "Pa$$w0rd", "correct horse battery staple", "my-secret-pw", "Tr0ub4dor&3",
		"a#b;c,d1", "Summer2024!", "x7(Kq2#Lm9", "$k9Xq2Lm7Pw", "/k9Xq2Lm7Pw+a8Zr/4Tn=", "+k9Xq2Lm7Pwa8Zr4Tn==", "pässwörd1",
		"123e4567-e89b-12d3-a456-426614174000",
	} {
		for _, layout := range layouts {
			masksJust(t, layout, secret)
		}
	}
	masksJust(t, `{"password":"§","user":"bob"}`, `a\"b\\`)
	masksJust(t, `DB_PASSWORD='§'`, `it'\''s me`)
	masksJust(t, "postgres://app:§@db/x", "0#"+noise(18))
	masksJust(t, "SECRET_KEY='§'", strings.Repeat("s)23n8r^%s^fq0$dk@b4", 2))
	masksJust(t, "htpasswd -b users bob '§' # new", "a b&c1")
	masksJust(t, "NEO4J_AUTH=§", "neo4j/hunter2")
	masksJust(t, "DB_PASSWORD=§", "password")
	masksJust(t, "PRIVATE_KEY=§", "0x"+strings.Repeat("4c08a3", 10))
}

// Of generated passwords with every kind of sign in them, a few look like code or a placeholder.
func TestRandomPasswordsAreSeldomMissed(t *testing.T) {
	const signs = "!@#$%^&*()-_=+[]{}<>?.,;:"
	for alphabet, mostMissed := range map[string]int{alphanumeric: 0, alphanumeric + "+/": 2, alphanumeric + signs: 20} {
		for _, layout := range []string{"DB_PASSWORD=§", `"password": "§",`, "  password: §", "api_key = §"} {
			var missed []string
			r := rand.New(rand.NewPCG(5, 6))
			for range 1000 {
				secret := randomText(r, alphabet, 20)
				got, _ := Text(strings.Replace(layout, "§", secret, 1))
				if strings.Contains(got, secret[:4]) || strings.Contains(got, secret[16:]) {
					missed = append(missed, got)
				}
			}
			if len(missed) > mostMissed {
				t.Errorf("%d of 1000 were missed: %q", len(missed), missed)
			}
		}
	}
}

func TestValueThatWrapsBesideLineNumbers(t *testing.T) {
	rows := []string{"   3 API_TOKEN=" + noise(15), "   3 " + noise(25), "   3 " + noise(12), "   4 PORT=80", ":"}
	got, _ := Render(strings.Join(Mask(rows, 30), "\n"))
	if want := "   3 API_TOKEN=[REDACTED]\n   3 [REDACTED]\n   3 [REDACTED]\n   4 PORT=80\n:"; got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestValueThatFillsSeveralRowsOfATable(t *testing.T) {
	got, _ := Text("│ API_TOKEN │ " + noise(12) + " │\n│           │ ZK4Q         │\n│ HOME      │ /root        │")
	if want := "│ API_TOKEN │ [REDACTED] │\n│           │ ***         │\n│ HOME      │ /root        │"; got != want {
		t.Errorf("got\n%s", got)
	}
}
