"""asyncio tasks that are suspended in known ways. Once they are, it prints Python's own account of them: a line for each,
with its name and its chain of awaits from the innermost."""
import asyncio
import gc
import time


async def wait_for_lock(lock):
    async with lock:
        pass


async def handler(lock):
    await wait_for_lock(lock)


async def rows():
    yield 1
    await asyncio.sleep(3600)


async def consume():
    async for _ in rows():
        pass


class Later:
    def __await__(self):
        yield from asyncio.sleep(3600).__await__()


async def custom():
    await Later()


class Bare:
    """The generator that it iterates is on its stack, but is not awaited."""

    def __await__(self):
        for _ in (each for each in range(3)):
            yield


async def bare():
    await Bare()


async def gathers():
    await asyncio.gather(asyncio.sleep(3600))


async def nothing():
    pass


class Subclass(asyncio.Task):
    pass


def chain(link):
    while link is not None:
        if type(link).__name__ in ("coroutine_wrapper", "async_generator_asend"):
            link = gc.get_referents(link)[0]
        prefix = next((each for each in ("cr", "gi", "ag") if hasattr(link, each + "_frame")), None)
        if not prefix:
            return
        frame = getattr(link, prefix + "_frame")
        yield f"{frame.f_code.co_name}:{frame.f_lineno}"
        link = getattr(link, "gi_yieldfrom" if prefix == "gi" else prefix + "_await")


async def main():
    lock = asyncio.Lock()
    await lock.acquire()
    tasks = [asyncio.ensure_future(each) for each in (consume(), custom(), bare(), gathers(), nothing())]
    tasks += [asyncio.ensure_future(handler(lock)) for _ in range(3)]
    tasks += [Subclass(handler(lock), name="subclass é"), asyncio.tasks._PyTask(handler(lock), name="pure")]
    await asyncio.sleep(0)
    await asyncio.sleep(0)
    tasks.append(asyncio.ensure_future(nothing()))
    for task in asyncio.all_tasks() - {asyncio.current_task()} | {each for each in tasks if not each.done()}:
        # Asking for a name would make a string of it.
        name = task.get_name() if task is not tasks[0] else "Task-2"
        print(name, *reversed(list(chain(task.get_coro()))))
    print("ready", flush=True)
    time.sleep(3600)


asyncio.run(main())
