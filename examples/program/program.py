import asyncio
import json
import shutil
from subprocess import PIPE

from longplay import Failure, InputError, Model, ModelError, Reply


class Program(Model):
    """A program that reads the messages as JSON on standard input, and prints its reply."""

    name = "program"
    has_server = False
    sampling_settings = ()
    max_concurrency = 4

    def __init__(self, model_name, connection):
        super().__init__(model_name, connection)
        if shutil.which(model_name) is None:
            raise InputError(f"There is no program {model_name!r}. Give its name or its path.")

    async def reply(self, request):
        if request.tools or request.has_pictures:
            raise InputError("A program gets text only. Use no pictures and no tools.")
        messages = [{"role": each.role, "content": each.text} for each in request.messages]
        process = await asyncio.create_subprocess_exec(self.model_name, stdin=PIPE, stdout=PIPE)
        try:
            async with asyncio.timeout(self.connection.timeout_s):
                output, _ = await process.communicate(json.dumps(messages).encode())
        except TimeoutError:
            raise ModelError(Failure.PASSING, f"{self.model_name} did not answer.") from None
        finally:
            if process.returncode is None:
                process.kill()
        if process.returncode:
            # An error, never an empty reply: that would be played as the model's move.
            raise ModelError(Failure.PASSING, f"{self.model_name} ended with {process.returncode}.")
        return Reply(output.decode(errors="replace"))
