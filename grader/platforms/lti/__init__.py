"""Any LMS that has LTI 1.3 Assignment and Grade Services."""

from grader.platforms.common.entry import Lazy, Platform, Subcommand, setting

_OPTIONS = (
    setting("--client-id", "LTI_CLIENT_ID", "The tool's id on the platform.", required=True),
    setting("--token-url", "LTI_TOKEN_URL", "The platform's token endpoint.", required=True),
    setting("--line-item-url", "LTI_LINE_ITEM_URL", "The gradebook column.", required=True),
    setting(
        "--column", "LTI_COLUMN", "Find or make this column; --line-item-url lists the columns."
    ),
    setting("--roster-url", "LTI_ROSTER_URL", "The memberships service, to find user ids."),
    setting("--key-id", "LTI_KEY_ID", "The key's `kid`. Default: as `grader lti` prints it."),
    setting("--audience", "LTI_AUDIENCE", "The assertion's `aud`. Default: the token URL."),
)

PLATFORM = Platform(
    push=Subcommand(
        "Send scores by LTI 1.3. The tool's key comes from LTI_PRIVATE_KEY.",
        _OPTIONS,
        Lazy("lti.push:connect", extra="lti", requirement="pyjwt[crypto]"),
        secret="LTI_PRIVATE_KEY",
    ),
)
