"""A certificate authority that lasts for one test run."""

import trustme

from eshkol import Tls


class Authority:
    def __init__(self, folder):
        self._folder = folder
        self._ca = trustme.CA()
        self.ca = folder / "ca.crt"
        self._ca.cert_pem.write_to_path(self.ca)

    def issue(self, name, *hosts):
        """A certificate that serves at `hosts` and can also be shown as a client's."""
        issued = self._ca.issue_cert(f"{name}.test", *hosts)
        tls = Tls(self.ca, self._folder / f"{name}.crt", self._folder / f"{name}.key")
        issued.cert_chain_pems[0].write_to_path(tls.cert)
        issued.private_key_pem.write_to_path(tls.key)
        return tls
