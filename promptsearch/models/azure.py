"""The `azure` provider: OpenAI's chat API behind an Azure deployment."""

import asyncio
import os
from collections.abc import Callable
from functools import cached_property

import httpx2
import openai

from promptsearch.concurrency import in_thread
from promptsearch.config.models import ModelConfig, Price
from promptsearch.errors import InputError, ServiceError
from promptsearch.models.hosted import Body
from promptsearch.models.openai import OpenAIProvider
from promptsearch.models.provider import Outage

SCOPE = "https://cognitiveservices.azure.com/.default"


class AzureProvider(OpenAIProvider):
    def __init__(self, role: str, config: ModelConfig, price: Price | None) -> None:
        super().__init__(role, config, price)
        self._token = ""
        self._signing_in = asyncio.Lock()

    def connect(self) -> openai.AsyncOpenAI:
        return openai.AsyncAzureOpenAI(
            azure_endpoint=self._endpoint, api_version=self.config.api_version, **self.client_settings()
        )

    async def credentials(self) -> dict[str, str]:
        if self._token:
            return {"Authorization": f"Bearer {self._token}"}
        return {"api-key": self.access.key} if self.access.key else {}

    async def post(self, body: Body) -> httpx2.Response:
        if self.config.token_credential:
            async with self._signing_in:
                self._token = await in_thread(self._fresh_token)
            self.access.guard(self._token)
        return await super().post(body)

    @property
    def _endpoint(self) -> str:
        if not (endpoint := self.config.base_url or os.environ.get("AZURE_OPENAI_ENDPOINT")):
            raise InputError(
                f"models.{self.role}: Azure's address is not known. Set AZURE_OPENAI_ENDPOINT, or "
                "`base_url`, to https://NAME.openai.azure.com."
            )
        return endpoint.rstrip("/").removesuffix("/openai")

    def _fresh_token(self) -> str:
        """A valid token. The library reuses one until shortly before it expires."""
        token_of = self._token_provider
        from azure.core.exceptions import AzureError

        try:
            return token_of()
        except AzureError as error:
            said = self.access.quoted(str(error))
            if self._token:
                raise Outage("server", "its Azure token could not be renewed", said=said) from None
            raise ServiceError(
                f"models.{self.role}: Azure gave no token. Sign in with `az login`, or the azure/login action.",
                said,
            ) from None

    @cached_property
    def _token_provider(self) -> Callable[[], str]:
        try:
            from azure import identity
        except ImportError:
            raise InputError(
                f"models.{self.role}.token_credential needs Azure's library. Run `pip install azure-identity`."
            ) from None
        return identity.get_bearer_token_provider(identity.DefaultAzureCredential(), SCOPE)
