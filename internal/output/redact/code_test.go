package redact

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var harmlessTexts = []string{
	// Counts, switches, paths and names
	"MAX_TOKENS=4096", "PWD=/x", "OLDPWD=/tmp/tmp.Xa81kQz9", "TOKEN_TTL=3600", "PASSWORD_MIN_LENGTH=12", "max_token = 4096",
	"USE_PASSWORD=yes", "SSH_AUTH_SOCK=/tmp/ssh-Xa81kQz9/agent.12", "PASSWORD_FILE=/run/secrets/db", "DB_PASSWORD=/run/secrets/db",
	"ssl_key = ./tls.key", "TOKEN_URL=https://example.com/token", "secretName: web-tls", `"token_type": "Bearer"`,
	`"prompt_tokens": 1234`, "DB_PASSWORD=", `DB_PASSWORD=""`, "AUTH_MODE=oauth2", "GIT_AUTHOR_NAME=bob", "PasswordAuthentication no",
	"password: true", "  id-token: write", "key: value", "KEYMAP=us", "PUBLIC_KEY=" + noise(40), "cache_key=" + noise(40),
	"key: " + noise(40), "BYPASS=everything", "SESSION_TIMEOUT=30m", "XDG_SESSION_ID=c2", "root:x:0:0:root:/root:/bin/bash",
	"bob:x:1000:1000:Bob:/home/bob:/bin/sh", "2001:db8:1234:ab:cd:ef:1:2", "passwd:         files systemd",
	"arn:aws:secretsmanager:us-east-1:123456789012:secret:prod-AbC123", "token.go:12:3: undefined: x",
	"Access-Control-Allow-Credentials: true",
	// Placeholders
	"postgres://${USER}:${PASSWORD}@db", `"%s:%s@%s"`, `"postgres://%s:%s@%s/db"`, `f"redis://{user}:{password}@{host}"`,
	"https://user:<password>@host", `'db://me:'+password+'@host'`, "DB_PASSWORD=${DB_PASSWORD}", `DB_PASSWORD="$1"`,
	"export TOKEN=$(cat token)", "TOKEN=`cat token`", "password: {{ x }}", `password: "{{ vault_password }}"`,
	"token: ${{ secrets.TOKEN }}", "password=<password>", "API_KEY=your_api_key_here", "PASSWORD=%PASSWORD%",
	"password: <%= ENV['PASSWORD'] %>", "${DB_PASSWORD:-postgres}", "password: !Ref DBPassword", `"password=%s&n=1"`,
	"password: ********", "TOKEN=xxxxxxxx", `mysql -p"$PASSWORD"`, "curl -u $USER:$PASSWORD x", "Authorization: Bearer $TOKEN",
	`"Authorization": f"Bearer {token}"`, "<password>${env.PW}</password>", "Authorization: `Bearer ${token}`,", `"%s:%s@tcp(%s)/db"`,
	"- name: DB_PASSWORD\n  valueFrom:", `"Cookie: id=%s"`,
	"${DB_PASSWORD:-${OTHER_1}}", "${DB_PASSWORD:?set it 1st}", "${TOKEN:0:4}", "${DB_PASSWORD:-}", "${DB_PASSWORD:-$1}",
	"sqlplus / as sysdba", "sqlplus bob/$PW@db", "sqlplus /nolog", "sqlplus @db/setup1.sql", "htpasswd -c .htpasswd bob",
	`htpasswd -b .htpasswd bob "$PW"`, "htpasswd -b", "htpasswd -nb bob", "user = www:www", "user = Model::find1",
	`BUNDLE_BUILD__PG: "--with-a:b1"`,
	// Labels
	"DB_PASSWORD=[REDACTED]", "DB_PASSWORD=***", `"password": "[REDACTED]"`, "postgres://me:***@db", "mysql -p***",
	"db:5432:shop:bob:[REDACTED]",
	// Code
	`password = form["password"]`, "password = request.form.get('password')", "self.password = password", "password = new_password",
	"token = None", "    password = hashed", `SECRET_KEY = os.environ["SECRET_KEY"]`, `API_KEY=os.getenv("API_KEY")`,
	"connect(user=user, password=password)", "    api_key=key,", "    token=self.token",
	"def login(password: str, token: Optional[str] = None):", "  password: string;", "  secret: SecretStr",
	"const token = await getToken();", "  password: req.body.password,", "  apiKey: process.env.API_KEY", "  token: accessToken",
	"let secret = other", "\tPassword string `json:\"password\"`", "\tToken    token.Token", "\tpassword []byte",
	"Password: password,", "token := s.next()", "secret = secret[:n]", `if password == "hunter2" {`,
	`print("password: " + password + "\n")`, `log.Printf("token=%v", token)`, `input("Password: ")`, "case token.ADD:",
	`const AccessToken = "access_token"`, `ENV_PASSWORD = "DB_PASSWORD"`, `"password": "Password",`,
	`"password": "Enter your password"`, `fields = ("password", "email")`, `token = "EOF"`, "sorted(a, key=lambda x: x)",
	"pub password: Option<String>,", "char *password = NULL;", "password: &str", "$password = $_POST['password'];", "token: Token",
	"dict(SECRET_KEY=secret_key, DEBUG=True)", "PASSWORD = DEFAULT_PASSWORD",
	"const header = \"-----BEGIN " + "PRIVATE KEY-----\"\nconst footer = other",
	"if pem == '-----BEGIN RSA " + "PRIVATE KEY-----':\n    return", "body := key\nend := \"-----END " + "PRIVATE KEY-----\"",
	"-----BEGIN " + "PRIVATE KEY----- is how the file that holds your key has to start", "api_key = key", "api_key=api_key",
	"a ? password : other1", `{name: "password", value: typed}`, `"registry-auth-token": "^5.0.1",`,
	`<label for="password">Password</label>`, `<input type="password" id="password" autocomplete="current-password">`,
	`Token: "#f8f8f2",`, "config.Certificates[0].PrivateKey = testP256PrivateKey", `echo "$TOKEN" | docker login --password-stdin`,
	"the password is wrong", "    token: OAuth2Token", "password := sha256hex", "'password' => 'required|string|min:8',",
	"RESET_PASSWORD: 'auth/resetPassword',", "password: '#password-input',", "password: 'current-password',",
	`<string name="password">Password</string>`, "docker build --secret id=npmrc,src=.npmrc .", "'@a/password': 4.0.11(@types/node@22.1.0)",
	"- --password\n- --verbose", "\"--password\",\n\"--verbose\",", "- --token-file\n- abc123",
	"- --password\n- $(DB_PASSWORD)", "FILE_PATH=a1b2c3d4e5f6a7b8",
	"process.env.API_KEY || ''", "env.TOKEN ?? 'anonymous'", "token || other1", `password or "not set 4 now"`, "token: &mut Token,",
	"password: &mut String,", `token || "TOKEN_V2"`,
	// Prose, help and tests' results
	"error: invalid token: expired", "failed to read password: timeout", "password: must be at least 8 characters", "Enter password:",
	"Password: ", "[sudo] password for bob: ", "--- PASS: TestBase64 (0.00s)", "PASS  src/sha256.test.js", "# pass 12",
	"    password: The user's password.", "  --password string   Password to use", "  --token TOKEN", "use --password to give one",
	"docker login --password-stdin example.com", "mysql -u root -p shop", "mkdir -p /var/lib/mysql", "docker run mysql -p3306:3306",
	"find . -name mysql -print", "curl x | sort -u a:b", "sshpass -f file ssh -p 2222 host", "| password | string | yes |",
	"The token bucket refills", "Enter passphrase (empty for no passphrase): ", "# password hashing",
}

func TestCodeIsLeftAlone(t *testing.T) {
	for _, text := range harmlessTexts {
		for _, prefix := range []string{"", "    12\t", "a.py:12:", "+"} {
			text := withPrefix(prefix, text)
			if got, n := Text(text); got != text || n != 0 {
				t.Errorf("%q became %q", text, got)
			}
		}
	}
}

// goSource calls visit with the text of each file in Go's own source tree.
func goSource(tb testing.TB, under string, visit func(text string)) {
	tb.Helper()
	if testing.Short() {
		tb.Skip("it reads thousands of files")
	}
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		tb.Fatal(err)
	}
	dir := filepath.Join(strings.TrimSpace(string(root)), "src", under) + string(filepath.Separator) // which follows a symbolic link
	err = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		visit(string(data))
		return err
	})
	if err != nil {
		tb.Fatal(err)
	}
}

func TestGoSourceIsLeftAlone(t *testing.T) {
	var all, changed int
	goSource(t, "", func(text string) {
		for line := range strings.SplitSeq(text, "\n") {
			if !speaksOfSecrets(line) {
				continue
			}
			all++
			if got, n := Text(line); n > 0 {
				changed++
				t.Log(head(got, 200))
			}
		}
	})
	t.Logf("%d of %d lines changed", changed, all)
	if all < 10_000 || changed > all/200 {
		t.Errorf("%d of %d lines changed", changed, all)
	}
}

func speaksOfSecrets(line string) bool {
	return slices.ContainsFunc([]string{"assw", "ASSW", "ecret", "ECRET", "oken", "OKEN", "key", "Key", "KEY"}, func(word string) bool {
		return strings.Contains(line, word)
	})
}
