"""The tool's RSA key, in the forms that platforms ask for."""

import hashlib
import json
import os
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey, generate_private_key
from jwt.algorithms import RSAAlgorithm
from jwt.utils import base64url_encode

from grader.errors import GraderError

KEY_BITS = 2048


def private_key(pem: bytes) -> RSAPrivateKey | None:
    """Load a PEM key. Returns None unless it is an RSA key without a password."""
    try:
        key = serialization.load_pem_private_key(pem, None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        return None
    return key if isinstance(key, RSAPrivateKey) else None


def new_key() -> bytes:
    return generate_private_key(65537, KEY_BITS).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def public_jwk(key: RSAPrivateKey) -> dict[str, str]:
    """The public JWK, with every field that Canvas requires. `kid` is its RFC 7638 thumbprint."""
    numbers = RSAAlgorithm.to_jwk(key.public_key(), as_dict=True)
    jwk = {name: numbers[name] for name in ("e", "kty", "n")}
    thumbprint = hashlib.sha256(json.dumps(jwk, separators=(",", ":")).encode()).digest()
    return jwk | {"kid": base64url_encode(thumbprint).decode(), "alg": "RS256", "use": "sig"}


def public_forms(path: Path) -> tuple[str, str]:
    """The public key as PEM and as a JWK. The private key is made if the file does not exist."""
    if not path.exists():
        pem = new_key()
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(pem)
    key = private_key(path.read_bytes())
    if key is None:
        raise GraderError(
            f"{path} exists, and is not an RSA private key without a password. Name another file."
        )
    public = key.public_key().public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    return public.decode(), json.dumps(public_jwk(key), indent=2)
