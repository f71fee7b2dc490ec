import asyncio

from bot.ui.job_limiter import MAX_RUNNING_JOBS, JobLimiter
from tests.support.processes import wait_until


async def test_limiter_caps_running_jobs_and_cancellation_releases_slot():
    limiter, running_guilds = JobLimiter(), []

    async def run_job(guild):
        try:
            await limiter.acquire_slot(guild)
            running_guilds.append(guild)
            await asyncio.Event().wait()
        finally:
            limiter.release_slot()

    tasks = [asyncio.create_task(run_job(guild)) for guild in range(MAX_RUNNING_JOBS + 2)]
    await wait_until(lambda: running_guilds)
    assert running_guilds == list(range(MAX_RUNNING_JOBS))

    tasks[MAX_RUNNING_JOBS].cancel()  # while it waits
    tasks[0].cancel()
    await wait_until(lambda: len(running_guilds) > MAX_RUNNING_JOBS)

    assert running_guilds[MAX_RUNNING_JOBS:] == [MAX_RUNNING_JOBS + 1]
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
