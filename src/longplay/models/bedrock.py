"""Amazon Bedrock."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from longplay.core.chat import Json
from longplay.core.errors import InputError
from longplay.core.messages import Reply, Request
from longplay.models.endpoint import BaseUrl
from longplay.models.remote import ALL_BUT_BUDGET, Login, Remote, from_environment
from longplay.models.wire import claude, converse
from longplay.models.wire.fields import given

_REGION = r"[a-z]{2,4}(?:-[a-z]+)+-\d+"


class Bedrock(Remote):
    """Amazon Bedrock: Claude in Anthropic's format, and other models through Converse."""

    name = "bedrock"
    requires = ("botocore",)
    install = "longplay[bedrock]"
    base_url_variables = ("AWS_ENDPOINT_URL_BEDROCK_RUNTIME",)
    key_variables = ("AWS_BEARER_TOKEN_BEDROCK",)
    price_catalogue = "aws"

    @property
    def _speaks_claude(self) -> bool:
        return "anthropic.claude" in self.model_name

    def takes_from_protocol(self, sampling: Mapping[str, Any]) -> Mapping[str, Any]:
        if self._speaks_claude:
            return claude.takes_from_protocol(sampling)
        return super().takes_from_protocol(sampling)

    def usual_base_url(self) -> str | None:
        region = self._named_region()
        return _address_in(region) if region else None

    def key_advice(self) -> str:
        return (
            "Give a Bedrock key in AWS_BEARER_TOKEN_BEDROCK, or AWS credentials that may use this "
            "model, as with AWS_PROFILE or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )

    def connect(self) -> Login | None:
        if self.has_key and self.base is not None:
            return None
        import botocore.session

        region = self._named_region() or botocore.session.Session().get_config_variable("region")
        if not region:
            raise InputError("Bedrock needs a region. Set AWS_REGION, for example to us-east-1.")
        self.base = self.base or BaseUrl(_address_in(region))
        self.address = self.base.shown
        return None if self.has_key else _Signature(region)

    def _named_region(self) -> str | None:
        in_host = re.search(rf"\.({_REGION})\.", self.base.host if self.base else "")
        in_arn = re.match(rf"arn:[\w-]+:bedrock:({_REGION}):", self.model_name)
        named = in_host or in_arn
        return named[1] if named else from_environment("AWS_REGION", "AWS_DEFAULT_REGION")

    def path(self, base_path: str) -> str:
        action = "invoke" if self._speaks_claude else "converse"
        return f"{base_path}/model/{quote(self.model_name, safe=':')}/{action}"

    def body(self, request: Request) -> Json:
        if not self._speaks_claude:
            return converse.body(self.model_name, request)
        # Bedrock reads betas from the body alone.
        betas = self.headers.get("anthropic-beta", "").replace(",", " ").split()
        own = given(anthropic_version=claude.API_VERSION, anthropic_beta=betas)
        return claude.body(request) | own

    def read(self, answer: Any) -> Reply | None:
        return claude.read(answer) if self._speaks_claude else converse.read(answer)


class BedrockConverse(Bedrock):
    """Amazon Bedrock through Converse, for Claude too."""

    name = "bedrock-converse"
    sampling_settings = ALL_BUT_BUDGET

    @property
    def _speaks_claude(self) -> bool:
        return False


def _address_in(region: str) -> str:
    # The region becomes part of a host that is sent credentials.
    if not re.fullmatch(_REGION, region):
        raise InputError(f"{region[:50]!r} is no AWS region. Set AWS_REGION like us-east-1.")
    return f"https://bedrock-runtime.{region}.amazonaws.com"


class _Signature(Login):
    def __init__(self, region: str) -> None:
        self._region = region
        self._credentials: Any = None

    def sign(self, url: str, headers: Mapping[str, str], data: bytes) -> Mapping[str, str]:
        import botocore.session
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest
        from botocore.exceptions import NoCredentialsError

        self._credentials = self._credentials or botocore.session.Session().get_credentials()
        if self._credentials is None:
            raise NoCredentialsError
        request = AWSRequest("POST", url, dict(headers), data)
        frozen = self._credentials.get_frozen_credentials()
        SigV4Auth(frozen, "bedrock", self._region).add_auth(request)
        return dict(request.headers)

    def forget(self) -> None:
        self._credentials = None
