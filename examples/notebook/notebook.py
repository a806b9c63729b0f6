from longplay import Decision, Message, Request, Strategy, read_action


class Notebook(Strategy):
    """Shows the present position, and a note that the model left itself on the last turn."""

    name = "notebook"
    note = "(none yet)"

    def act(self, turn, ask):
        question = (
            f"{turn.observation.status}\n{turn.observation.text}\n\nYour note: {self.note}\n\n"
            "Write a note for your next turn. Then end with the line ACTION: and one action."
        )
        messages = [Message("system", turn.instructions), Message("user", question)]
        reply = ask(Request(messages, reused_parts=[1]))
        self.note = reply.text.strip()[:1000]
        return Decision(read_action(reply, turn), reasoning=reply.text)
