import pytest

from provision.cluster.plugins.module_utils.core import logins


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("via http://me:secret@proxy:80/", "via http://***@proxy:80/"),
        ("http://me@corp:secret@x@proxy", "http://***@proxy"),
        ("me:secret@proxy:80", "***@proxy:80"),
        ('HTTP_PROXY="me:secret@proxy"', 'HTTP_PROXY="***@proxy"'),
    ],
)
def test_a_login_is_hidden_and_still_comparable(text, shown):
    assert logins.redact(text) == logins.redact(logins.seal(text)) == shown
    assert "secret" not in logins.seal(text)
    assert logins.seal(text) != logins.seal(text.replace("secret", "other"))


@pytest.mark.parametrize("text", ["https://example.com/a@b", "root@198.51.100.21:22", "pause:3.10@sha256:ab"])
def test_other_text_stays(text):
    assert logins.redact(text) == logins.seal(text) == text


def test_strip_leaves_a_usable_url():
    url = "http://me:secret@proxy:80"
    assert logins.strip(url) == "http://proxy:80"
