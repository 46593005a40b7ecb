"""What follows a publish: the user's command, such as an upload, and then the search engines."""

import asyncio
import json
import os
import signal
import sys
import tempfile
from contextlib import aclosing, suppress
from typing import NamedTuple

from sitemap_images import urls
from sitemap_images.model.errors import Failed
from sitemap_images.model.summary import Summary
from sitemap_images.options.job import OPTIONS, Job, variable
from sitemap_images.options.option import AFTER_MARK
from sitemap_images.publish import search_console
from sitemap_images.publish.folder import digest
from sitemap_images.store import outputs
from sitemap_images.store.outputs import Announcements, Output
from sitemap_images.store.state import State
from sitemap_images.text import count
from sitemap_images.web.client import Public
from sitemap_images.web.messages import FetchError, Request

MAX_URLS_PER_POST = 10_000
_KEY_FILE_BYTES = 1_000
_HINTS = {
    400: "The request was not understood: check --indexnow-url. ",
    403: "The key was not accepted: serve a file named after it, with .txt, that holds it, at the site's root. ",
    422: "The pages do not belong to the host of the key: check --public-url. ",
    429: "It asks for fewer requests. ",
}


class KeyFile(NamedTuple):
    folder: str
    is_served: bool | None  # None if the site did not say


async def announce(job: Job, pages: Announcements, address: str, summary: Summary) -> None:
    """Send the due pages of the site at `address`. Raises Failed; what was not announced stays due."""
    async with aclosing(Public(job, address)) as web:
        service = _IndexNow(job, web, address)
        if pages.count_taken() and (await service.key_file()).is_served:
            pages.due_again()
        while due := pages.due(MAX_URLS_PER_POST):
            # One post names one host, and a site may have moved since the oldest of these.
            due = [page for page in due if urls.origin(page) == urls.origin(due[0])]
            if await service.post(due):
                pages.done(due)
            else:
                pages.taken(due)
    if taken := pages.count_taken():
        summary.alert(
            f"IndexNow will ignore {count(taken, 'page')}, as the site does not serve its key. Put a file named after "
            f"the key, with .txt, that holds it, at {address}; the next run then sends them again."
        )


class _IndexNow:
    def __init__(self, job: Job, web: Public, address: str) -> None:
        self.job, self.web, self.address, self.key = job, web, address, job.indexnow_key or ""
        self._key_file: KeyFile | None = None

    async def post(self, pages: list[str]) -> bool:
        """False if IndexNow took the pages before it checked the key, and will not find it."""
        origin = urls.origin(pages[0])
        folder = origin + "/"
        is_own = all(page.startswith(self.address) for page in pages)
        if is_own and self.address != folder:
            folder = (await self.key_file()).folder
        message = {
            "host": origin.partition("//")[2],
            "key": self.key,
            "keyLocation": f"{folder}{self.key}.txt",
            "urlList": pages,
        }
        headers = {"Content-Type": "application/json; charset=utf-8"}
        request = Request(self.job.indexnow_url, headers, method="POST", body=json.dumps(message).encode())
        try:
            status = (await self.web.send(request)).status
        except FetchError as error:
            raise Failed(f"IndexNow could not be told: {error}. The next run tries again.") from None
        if status not in (200, 202):
            raise Failed(f"IndexNow answered {status}. {_HINTS.get(status, '')}The next run tries again.")
        return status == 200 or not is_own or (await self.key_file()).is_served is not False

    async def key_file(self) -> KeyFile:
        """A key covers its own folder and those below, so a site in a folder may keep it there."""
        if not self._key_file:
            folders = dict.fromkeys([urls.origin(self.address) + "/", self.address])
            found = [KeyFile(folder, await self._is_served(folder)) for folder in folders]
            self._key_file = min(found, key=lambda each: (True, None, False).index(each.is_served))
        return self._key_file

    async def _is_served(self, folder: str) -> bool | None:
        try:
            response = await self.web.get(Request(f"{folder}{self.key}.txt", limit=_KEY_FILE_BYTES, partial=True))
        except FetchError:
            return None
        if response.ok:
            return response.body.decode("utf-8-sig", "replace").strip() == self.key
        return False if response.is_gone else None


_OUTPUT_SHOWN = 2_000
_GRACE_SECONDS = 5
_FACTS = ("site", "pages", "images", "pages_added", "pages_removed", "images_added", "images_removed")


async def deliver(job: Job, state: State, output: Output, summary: Summary) -> None:
    """Raises Failed. A step stays due until it has succeeded, and one search engine does not hold back the other."""
    assert output.publish
    if job.after and output.after_due:
        await _run_after(job.after, job, summary)
        output.after_due = False
        outputs.save(state.db, output)
        state.commit()
    problems = []
    if job.indexnow_key:
        try:
            await announce(job, Announcements(state.db, output.id), output.publish.address, summary)
        except Failed as error:
            problems.append(str(error))
    if job.search_console:
        try:
            await _submit(job, state, output, summary)
        except Failed as error:
            problems.append(f"{error}\nThe next run tries again to submit the sitemap.")
    if problems:
        raise Failed("\n".join(problems))


async def _submit(job: Job, state: State, output: Output, summary: Summary) -> None:
    """Due whenever the files are not those last submitted, so also after a failure, and when the option is new."""
    assert output.publish
    note = f"submitted {output.publish.url}"
    digests = [output.written.get(name) or digest(job.out / name) for name in output.publish.files]
    if state.note(note) != digests:
        await search_console.submit(job, output.publish.url)
        summary.submitted = True
        state.set_note(note, digests)
        state.commit()


async def _run_after(command: str, job: Job, summary: Summary) -> None:
    """Run the command, or raise Failed. What it leaves running, such as a kept connection, is left alone."""
    # A file, as a pipe stays open for as long as any child of the command lives.
    with tempfile.TemporaryFile() as output:
        process = await asyncio.create_subprocess_shell(
            command,
            env=_environment(job, summary),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            async with asyncio.timeout(job.after_timeout):
                code = await process.wait()
            problem = f"exited with {code}" if code else ""
        except TimeoutError:
            problem = f"was stopped after {job.after_timeout:g} s (--after-timeout)"
        finally:
            if process.returncode is None:
                await _stop(process)
        if problem:
            output.seek(max(0, os.fstat(output.fileno()).st_size - _OUTPUT_SHOWN))
            said = output.read(_OUTPUT_SHOWN).decode(errors="replace").strip()
            raise Failed(f"the --after command {problem}. The next run tries it again.\n{said}".strip())


def _environment(job: Job, summary: Summary) -> dict[str, str]:
    secrets = {variable(name) for name, option in OPTIONS.items() if option.secret}
    facts = {name: getattr(summary, name) for name in _FACTS}
    facts |= {"out": job.out, "sitemap": summary.files[0], "files": "\n".join(summary.files)}
    environment = {name: value for name, value in os.environ.items() if name not in secrets}
    environment |= {variable(name): str(value) for name, value in facts.items()}
    return environment | {AFTER_MARK: str(job.out)}


async def _stop(process: asyncio.subprocess.Process) -> None:
    """End the command and its children."""
    if sys.platform == "win32":
        process.kill()
        return
    with suppress(ProcessLookupError, TimeoutError):
        os.killpg(process.pid, signal.SIGTERM)
        await asyncio.wait_for(process.wait(), _GRACE_SECONDS)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    await process.wait()
