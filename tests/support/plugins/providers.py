from longplay import Model, Reply


class Parrot(Model):
    """Always says its own name."""

    name = "parrot"
    has_server = False

    async def reply(self, request):
        return Reply(self.model_name, raw={"native": self.model_name})
