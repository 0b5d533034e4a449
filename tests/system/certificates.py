"""Private CAs and their certificates, made on the spot."""
import datetime
import ipaddress
import ssl
from dataclasses import dataclass
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID


@dataclass
class Identity:
    certificate: Path
    key: Path

    @property
    def yaml(self):
        """For the inside of `tls: {...}`."""
        return f"certificate: {self.certificate}, key: {self.key}"


def alternative_name(name):
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name)


class Authority:
    """A CA whose files lie in `folder`. `file` is its certificate. Every subject is `CN=name,O=Example`."""

    def __init__(self, folder, name="ca"):
        self.folder, self.name, self.key = Path(folder), name, ec.generate_private_key(ec.SECP256R1())
        self.folder.mkdir(parents=True, exist_ok=True)
        self.file = self._sign(name, self.key, 3650, x509.BasicConstraints(ca=True, path_length=None))

    def issue(self, name, names=("localhost", "127.0.0.1"), days=365, password=None):
        """For a server or a client. With negative `days` it has expired. The same name gives the same files."""
        key = ec.generate_private_key(ec.SECP256R1())
        encryption = serialization.BestAvailableEncryption(password.encode()) if password \
            else serialization.NoEncryption()
        key_file = self.folder / f"{name}.key"
        key_file.touch(0o600)
        key_file.write_bytes(
            key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption))
        alternatives = x509.SubjectAlternativeName([alternative_name(each) for each in names])
        return Identity(self._sign(name, key, days, alternatives), key_file)

    def client(self, identity=None):
        """A context of Python's that trusts this CA."""
        context = ssl.create_default_context(cafile=self.file)
        if identity:
            context.load_cert_chain(identity.certificate, identity.key)
        return context

    def server(self, identity, mutual=False):
        """If `mutual`, it demands a certificate from this CA."""
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=self.file)
        context.load_cert_chain(identity.certificate, identity.key)
        context.verify_mode = ssl.CERT_REQUIRED if mutual else ssl.CERT_NONE
        return context

    def _sign(self, name, key, days, extension):
        def subject(common):
            return x509.Name([x509.NameAttribute(NameOID.ORGANIZATION_NAME, "Example"),
                              x509.NameAttribute(NameOID.COMMON_NAME, common)])
        now = datetime.datetime.now(datetime.timezone.utc)
        certificate = x509.CertificateBuilder(
            subject(self.name), subject(name), key.public_key(), x509.random_serial_number()
        ).not_valid_before(now - datetime.timedelta(days=365)).not_valid_after(now + datetime.timedelta(days=days)) \
            .add_extension(extension, critical=False).sign(self.key, hashes.SHA256())
        path = self.folder / f"{name}.pem"
        path.write_bytes(certificate.public_bytes(serialization.Encoding.PEM))
        return path
