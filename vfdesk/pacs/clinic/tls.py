"""TLS 1.2 or later. The other side's certificate is always verified: no setting turns that off."""

import ssl

from vfdesk.errors import RefusalError
from vfdesk.pacs.clinic.settings import Settings
from vfdesk.pacs.clinic.sockets import MeteredTlsSocket
from vfdesk.phrases import phrase


def calling_context(settings: Settings) -> ssl.SSLContext:
    """The context for calling the PACS, whose certificate must name the host.

    Without a trusted file, the system's store is used.
    """
    return _context(ssl.Purpose.SERVER_AUTH, settings)


def listening_context(settings: Settings) -> ssl.SSLContext:
    context = _context(ssl.Purpose.CLIENT_AUTH, settings)
    context.verify_mode = ssl.CERT_REQUIRED
    return context


def _context(purpose: ssl.Purpose, settings: Settings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(purpose, cafile=settings.trusted or None)
    except OSError as error:
        raise RefusalError(
            phrase("The trusted certificates cannot be read from {}", settings.trusted),
            "Choose a PEM file with the certificate of your clinic's authority",
        ) from error
    context.sslsocket_class = MeteredTlsSocket
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    if settings.certificate:
        try:
            # Given no password, OpenSSL would ask for one on the terminal.
            context.load_cert_chain(settings.certificate, settings.key or None, password="")
        except OSError as error:
            raise RefusalError(
                "This workstation's certificate and key cannot be read, or do not belong together",
                "Choose PEM files; the key must have no pass phrase",
            ) from error
    return context
