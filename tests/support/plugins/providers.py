from longplay import Model, Reply
from longplay.models.compatible import Compatible


class Listed(Compatible):
    """A server whose models are in the catalogue of prices."""

    name = "listed"
    price_catalogue = "openai"


class Parrot(Model):
    """Always says its own name."""

    name = "parrot"
    has_server = False

    async def reply(self, request):
        return Reply(self.model_name, raw={"native": self.model_name})
