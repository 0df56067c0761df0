"""What a submission's standard streams are."""

import io

from grader.sandbox.limits import MAX_OUTPUT


class Output(io.StringIO):
    """Keeps the start of what is printed and drops the rest."""

    encoding = "utf-8"

    def write(self, text: str) -> int:
        room = MAX_OUTPUT - self.tell()
        if room > 0:
            super().write(text[:room])
        return len(text)

    @property
    def buffer(self) -> io.BytesIO:
        return io.BytesIO()

    def fileno(self) -> int:
        return 1

    def reconfigure(self, **settings: object) -> None:
        """Scripts set their encoding this way; text is kept as text here."""

    def close(self) -> None:
        """Stays open for the next call."""

    def take(self) -> str:
        if not self.tell():
            return ""
        text = self.getvalue()
        self.seek(0)
        self.truncate()
        return text + "\n… (more was printed)" * (len(text) >= MAX_OUTPUT)
