import pytest

from provision.cluster.plugins.module_utils.core.scrub import LONGEST_LINE, scrub

NAMES = (
    "secretKey AccessKey DB_PASS dbPass DBPASS PGPASSWORD db.password AWS_SECRET_ACCESS_KEY accessKeyId secretkey "
    "clientSecret privateKey client-key-data apiKey auth pass SK identitytoken SECRET_KEY_BASE 密码 数据库口令 密钥 "
    "PGPASS REDISPASS smtppass DB_PASS_PROD SIGNINGKEY encryptionkey"
)
FORMS = ("{}={}", "{}: {}", "{} = '{}'", '{{"{}": "{}"}}', r"{{\"{}\":\"{}\"}}", "--{}={}", "--{} {}", "{}：{}")


@pytest.mark.parametrize("name", NAMES.split())
def test_a_named_value_goes_in_every_notation(name):
    assert [form for form in FORMS if "hunter2" in scrub(form.format(name, "hunter2"))] == []


@pytest.mark.parametrize(
    "line",
    [
        "dial http://me:hunter2@proxy:3128",
        '{"api_key": "two hunter2 words"}',
        r'{"password": "a\"hunter2"}',
        'password="cut off hunter2',
        "password=a,hunter2;hunter2&hunter2",
        'msg="login failed: user=a password=hunter2"',
        "\x1b[36mpassword\x1b[0m=hunter2",
        "Authorization: Bearer hunter2",
        "Authorization: Token hunter2",
        "map[Authorization:[Basic hunter2]]",
        "Cookie: a=b; session=hunter2",
        '{"name":"DB_PASS","value":"hunter2"}',
        "+  - name: DB_PASS\n+    value: hunter2",
        "password: |\n  hunter2",
        "<password>hunter2</password>",
        '["--password", "hunter2"]',
        "curl -u a:hunter2 https://example.com",
        "curl -fsSu a:hunter2",
        "curl -ua:hunter2",
        "curl --user='a:b hunter2' https://example.com",
        "curl --proxy-user a@example.com:hunter2",
        '["curl", "-u", "a:hunter2"]',
        "skopeo copy --src-creds a:hunter2",
        "mysql -u root -phunter2",
        "docker login -u a -p hunter2",
        "sshpass -p hunter2 ssh",
        "redis-cli -h db -a hunter2",
        "https://example.com/o?X-Amz-Credential=hunter2%2F&X-Amz-Signature=hunter2",
        "https://example.com/o?OSSAccessKeyId=hunter2&Expires=1&Signature=hunter2",
        r"https://example.com/o?sv=1\u0026sig=hunter2",
        "https://example.com/o?verify=hunter2",
        "Secret Access Key: hunter2",
        "API key = hunter2",
        "password for root: hunter2",
        "machine example.com login me password hunter2",
        "ENV DB_PASS hunter2",
        "requirepass hunter2",
        "app -token hunter2",
        "ipmitool -I lanplus -H bmc -U admin -P hunter2 power status",
        "mongosh -u a -p hunter2",
        "echo 'root:hunter2' | chpasswd",
        "密码（root）：hunter2",
        "登录密码【hunter2】",
        "密码是hunter2",
        "密码为：hunter2，请保存",
        "got xoxb-000000000000-000000000000-hunter2",
        "got eyJhbGciOi.hunter2.sig",
        "token abcdef.hunter2000000000 expired",
        "-----BEGIN RSA PRIVATE KEY-----\nhunter2\n",
        "-----BEGIN PGP PRIVATE KEY BLOCK-----\nhunter2\n",
        "hunter2" + "A" * 57,
        "x" * (LONGEST_LINE - 18) + " http://me:hunter2@proxy",
    ],
)
def test_secrets_leave_free_text(line):
    assert "hunter2" not in scrub(line)
    assert scrub(scrub(line)) == scrub(line)


@pytest.mark.parametrize(
    "line",
    [
        'secret "tls" not found; configmaps "x" is forbidden: User "system:serviceaccount:a:b"; app@sha256:0f',
        f'container "{"3f" * 32}" of pod 0b6e1c52-77aa-4c1e-9d3f-5a1b2c3d4e5f exited',
        "open /etc/kubernetes/pki/ca.key: no such file or directory",
        "failed to fetch oauth token: unexpected status: 401 Unauthorized",
        "rpc error: auth: user name is empty",
        "--tls-private-key-file=/etc/a.key --authorization-mode=Node,RBAC --enable-bootstrap-token-auth=true",
        "--discovery-token-ca-cert-hash sha256:0f",
        "topologyKey: kubernetes.io/hostname, secretName: tls, key=nvidia.com/gpu",
        "max_tokens=4096 tokenizer=qwen bypass=1 passed=3 author=me",
        "docker run -u 1000:1000 app; journalctl -u kubelet",
        "sudo: a password is required",
        "Access denied for user 'a' (using password: YES)",
        "密码错误：请重试，密码为空",
    ],
)
def test_ordinary_diagnostics_stay(line):
    assert scrub(line) == line


def test_what_stands_around_a_secret_stays():
    line = "GET https://example.com/o?Signature=hunter2&Expires=9 user=a,password=hunter2,host=db failed"
    assert scrub(line) == line.replace("hunter2", "***")
