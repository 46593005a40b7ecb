"""What follows a publish: the user's command, such as an upload, and then the search engines."""

import asyncio
import os
import signal
import sys
import tempfile
from contextlib import suppress

from sitemap_images.model.errors import Failed
from sitemap_images.model.summary import Summary
from sitemap_images.options.job import OPTIONS, Job, variable
from sitemap_images.options.option import AFTER_MARK
from sitemap_images.publish import indexnow, search_console
from sitemap_images.publish.folder import digest
from sitemap_images.store import outputs
from sitemap_images.store.announcements import Announcements
from sitemap_images.store.outputs import Output
from sitemap_images.store.state import State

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
            await indexnow.announce(job, Announcements(state.db, output.id), output.publish.address, summary)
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
