import { HanaError } from '../error';
import { addressText, type Address } from '../settings';

const PORTS =
	'The SQL port is 3<nn>15 or 3<nn>41 for a tenant, 3<nn>13 for the system database and 443 on SAP HANA Cloud.';
const CLOUD =
	"On SAP HANA Cloud, check that the instance is running (a stopped one looks like this) and that n8n's public IP address is on its allow list, under Allowed Connections.";
const TLS_OFF =
	'For a server without TLS, set TLS to Off in the credential: all is then sent in the clear.';
const TLS_MATCH = `Check that the credential's TLS setting matches the server's: Automatic is on, except to localhost. ${TLS_OFF}`;

const REASONS = {
	refused: {
		text: 'the connection was refused',
		hint: `Check the host and port, and that HANA is running. ${PORTS}`,
		temporary: true,
	},
	unknownHost: {
		text: 'the host name was not found',
		hint: "Check the host's spelling, and that n8n's machine or container can resolve it.",
		temporary: true,
	},
	unreachable: {
		text: 'the network failed',
		hint: "Check the host, and that n8n's machine or container has a route to it.",
		temporary: true,
	},
	silent: {
		text: 'the connection timed out',
		hint: `Check the host and port and any firewall on the way, or raise Connection Timeout. ${CLOUD} ${TLS_OFF}`,
		temporary: true,
	},
	dropped: {
		text: 'the server closed the connection before sign-in',
		hint: `${TLS_MATCH} ${CLOUD} ${PORTS}`,
		temporary: true,
	},
	notHana: {
		text: 'the answer was not understood',
		hint: `${TLS_MATCH} Also check the port. ${PORTS}`,
		temporary: false,
	},
	untrusted: {
		text: "the server's certificate was rejected",
		hint: `Paste the certificate of the authority that signed it into the credential's CA Certificate. An expired certificate has to be renewed. To connect without TLS, set TLS to Off.`,
		temporary: false,
	},
	otherName: {
		text: "the server's certificate is for another name",
		hint: "Enter a name from the certificate as the credential's TLS Server Name. To connect without TLS, set TLS to Off.",
		temporary: false,
	},
	noAlternativeName: {
		text: "the server's certificate has no subject alternative name",
		hint: `Have the certificate reissued with the host as a subject alternative name. Until then, enter its common name (CN) as the credential's TLS Server Name. To connect without TLS, set TLS to Off.`,
		temporary: false,
	},
	proxy: {
		text: 'the proxy did not make the connection',
		hint: "Check the proxy's host and port, and that it can reach HANA and is allowed to.",
		temporary: true,
	},
	proxySignIn: {
		text: 'the proxy refused the sign-in',
		hint: "Check the proxy's user and password, or the connectivity service's client.",
		temporary: false,
	},
	tunnel: {
		text: 'the SSH tunnel could not be opened',
		hint: 'Check the SSH host and port, that the SSH server allows TCP forwarding, and that it can reach HANA.',
		temporary: true,
	},
	tunnelSignIn: {
		text: 'the SSH server refused the sign-in',
		hint: 'Check the SSH user and its password or private key.',
		temporary: false,
	},
	kerberos: {
		text: 'Kerberos sign-in failed',
		hint: "n8n's process needs libgssapi_krb5.so, and a ticket cache (KRB5CCNAME) or a keytab (KRB5_CLIENT_KTNAME). The KDC in its krb5.conf must know HANA's service principal.",
		temporary: false,
	},
	kdc: {
		text: 'the Kerberos KDC did not answer',
		hint: "Check the realm's KDC in the krb5.conf of n8n's process (KRB5_CONFIG).",
		temporary: true,
	},
	signIn: {
		text: 'the sign-in could not be completed',
		hint: 'Check that HANA is set up for the chosen sign-in method, and that this is the server you expect.',
		temporary: false,
	},
};

export type Reason = keyof typeof REASONS;

/** No session came about, and HANA gave no error of its own. Worded alike for both drivers. */
export class ConnectError extends HanaError {
	constructor(
		readonly reason: Reason,
		readonly address: Address,
		private readonly detail?: string,
		redirectedFrom?: Address,
	) {
		const { text, hint, temporary } = REASONS[reason];
		const redirect = redirectedFrom ? `, to which ${addressText(redirectedFrom)} redirected` : '';
		const advice =
			redirectedFrom && temporary
				? "HANA named an internal address that n8n cannot reach, as happens behind NAT or Docker. Switch on Stay on Configured Host in the credential's Advanced Settings, or enter the tenant's own SQL port and leave Tenant Database empty."
				: hint;
		super(
			`Could not connect to SAP HANA at ${addressText(address)}${redirect}: ${text}${detail ? ` (${detail})` : ''}`,
			{ kind: 'connect', hint: advice, temporary },
		);
	}

	/** The same failure, saying so if it happened at an address that the user never entered. */
	seenFrom(configured: Address): ConnectError {
		if (addressText(configured) === addressText(this.address)) return this;
		return new ConnectError(this.reason, this.address, this.detail, configured);
	}
}
