"""Which files contain credentials."""

from changeloop.guard.paths import as_wildcard, fits, reaches

# Below any user's home folder.
_STORES = (
    ".ssh .aws .gnupg .azure .netrc _netrc .git-credentials .npmrc .pypirc .pgpass .my.cnf .vault-token .s3cfg .boto "
    ".password-store .docker/config.json .kube/config .config/gh/hosts.yml .config/gcloud .config/git/credentials "
    ".config/op .config/rclone .config/glab-cli .config/doctl .config/hub .config/sops .cargo/credentials "
    ".cargo/credentials.toml .gem/credentials .m2/settings.xml .gradle/gradle.properties .terraformrc "
    ".terraform.d/credentials.tfrc.json .cache/huggingface/token .claude/.credentials.json .codex/auth.json "
    ".gemini/oauth_creds.json .local/share/keyrings .local/state/changeloop .mozilla .config/google-chrome "
    ".config/chromium Library/Keychains Library/Cookies .bash_history .zsh_history"
)
_OF_THE_SYSTEM = ("/etc/shadow", "/etc/gshadow", "/etc/ssl/private", "/run/secrets", "/private/etc/master.passwd")
_PUBLIC = ("known_hosts", "known_hosts.old", "authorized_keys", "config", "allowed_signers")
_KEY_NAMES = "id_rsa id_dsa id_ecdsa id_ed25519 credentials credentials.json .netrc .git-credentials"
_KEY_ENDINGS = (".key", ".p12", ".pfx", ".keystore", ".jks", "_key", "key.pem", ".keychain-db")
_TEMPLATES = ("example", "sample", "template", "dist", "defaults", "test", "testing", "ci", "schema", "tpl")


def is_credential(path: str, home: str, *, below: bool) -> bool:
    """For a path outside the project. `below` says that all of a folder is read."""
    folder, _, name = as_wildcard(path).rpartition("/")
    if name.endswith(".pub") or (name in _PUBLIC and folder.endswith(("/.ssh", "/.aws"))):
        return False
    if name in _KEY_NAMES.split() or name.endswith(_KEY_ENDINGS) or is_env_file(name):
        return True
    if name.startswith("id_") and any(fits(key, name) for key in _KEY_NAMES.split()):
        return True
    if (path.startswith("/proc/") and name == "environ") or (name.endswith(".pem") and path.startswith(f"{home}/")):
        return True
    if any(reaches(path, place, from_above=False) for place in _OF_THE_SYSTEM):
        return True
    homes = {home, "/root", "/".join(path.split("/")[:3]) if path.startswith(("/home/", "/Users/")) else home}
    return any(reaches(path, f"{root}/{store}", from_above=below) for root in homes for store in _STORES.split())


def is_env_file(name: str) -> bool:
    return name in (".env", ".env*") or (name.startswith(".env.") and name.rpartition(".")[2] not in _TEMPLATES)
