"""gdb commands for eddy's tasks. They only read memory, so they work on a core file too."""

import gdb
import gdb.unwinder

# The registers that a context switch saves on a suspended task's stack, a word each, and the size
# of that frame. None marks a word to skip. This must match saved_frame in src/sys/linux/fibers.c.
SAVED_FRAMES = {
    "i386:x86-64": ([None, "r15", "r14", "r13", "r12", "rbx", "rbp", "pc"], 64),
    "aarch64": ([f"x{number}" for number in range(19, 30)] + ["pc"], 176),
}


def container(link, type_name, member):
    kind = gdb.lookup_type(type_name)
    return gdb.Value(int(link) - kind[member].bitpos // 8).cast(kind.pointer())


def text(string) -> str:
    return string.string(errors="replace") if string else "an unknown place"


def loops():
    selected = gdb.selected_thread()
    if selected is None:
        raise gdb.GdbError("There is no process or core file.")
    found = []
    try:
        for thread in sorted(gdb.selected_inferior().threads(), key=lambda each: each.num):
            thread.switch()
            loop = gdb.parse_and_eval("eddy__loop")
            if int(loop):
                found.append((thread.num, loop["background"].address))
    except gdb.error as error:
        raise gdb.GdbError(f"Cannot read the loops; libeddy needs its debug information: {error}")
    finally:
        selected.switch()
    return found


def contexts(top):
    """Yields each context before its children. A corrupt list is cut off where it repeats."""
    pending, seen = [top], set()
    while pending:
        context = pending.pop()
        head = context["children"].address
        link = head["previous"]
        while link != head and int(link) not in seen:
            if not link or not link["previous"]:
                raise gdb.GdbError("The tasks' stacks are missing, as in a core file from gcore.")
            seen.add(int(link))
            pending.append(container(link, "struct eddy_context", "sibling"))
            link = link["previous"]
        yield context


class Task:
    def __init__(self, number: int, thread: int, context):
        self.number, self.thread = number, thread
        self.fields = container(context, "struct eddy_task", "context")
        self.name = text(self.fields["fiber"]["name"])
        self.awaited = self.fields["awaited"] if self.fields["started"] else None

    def state(self) -> str:
        if not self.awaited:
            return "running" if self.fields["started"] else "not yet started"
        what = text(self.awaited["type"]["name"])
        if what == "await":
            what = text(container(self.awaited, "struct eddy_op", "runnable")["type"]["name"])
        return f"waits in {what} at {text(self.awaited['site'])}"

    def __str__(self) -> str:
        site = text(self.fields["fiber"]["site"])
        return f'Task {self.number} "{self.name}" at {site}, thread {self.thread}: {self.state()}'


def tasks():
    number = 0
    for thread, top in loops():
        for context in contexts(top):
            if text(context["type"]["name"]) != "task":
                continue
            task = Task(number + 1, thread, context)
            if not task.fields["returned"]:
                number += 1
                yield task


class FrameId:
    def __init__(self, sp, pc):
        self.sp, self.pc = sp, pc


class SuspendedStack(gdb.unwinder.Unwinder):
    """Shows a task's stack by telling gdb that the task called the selected thread's top frame.

    Loading the task's registers would be simpler, but those of a core file cannot be set.
    """

    def __init__(self):
        super().__init__("eddy")
        self.saved = None
        self.top = None

    def __call__(self, frame):
        if self.saved is None:
            return None
        place = (int(frame.read_register("sp")), int(frame.read_register("pc")))
        if place != self.top:
            return None
        names, size = SAVED_FRAMES[frame.architecture().name()]
        words = self.saved.cast(self.saved.type.pointer())
        info = frame.create_unwind_info(FrameId(self.saved, frame.read_register("pc")))
        for index, name in enumerate(names):
            if name:
                info.add_saved_register(name, words[index])
        info.add_saved_register("sp", gdb.Value(int(self.saved) + size).cast(self.saved.type))
        return info

    def backtrace(self, task: Task) -> str:
        top = gdb.newest_frame()
        self.top = (int(top.read_register("sp")), int(top.read_register("pc")))
        own_frames = 1
        while top.type() == gdb.INLINE_FRAME:
            top, own_frames = top.older(), own_frames + 1
        self.saved = task.fields["fiber"]["system"]["other_side"]
        gdb.invalidate_cached_frames()
        try:
            lines = gdb.execute("backtrace", to_string=True).splitlines()
        finally:
            self.saved = None
            gdb.invalidate_cached_frames()
        frames = [line.split(None, 1)[1] for line in lines if line.startswith("#")][own_frames:]
        return "".join(f"#{level:<2} {frame}\n" for level, frame in enumerate(frames))


class Eddy(gdb.Command):
    """Look at eddy's tasks."""

    def __init__(self):
        super().__init__("eddy", gdb.COMMAND_STACK, gdb.COMPLETE_NONE, True)


class Tasks(gdb.Command):
    """List the tasks of every loop, with what each waits for."""

    def __init__(self):
        super().__init__("eddy tasks", gdb.COMMAND_STACK)

    def invoke(self, argument, from_tty):
        print("\n".join(map(str, tasks())) or "No tasks.")


class Backtrace(gdb.Command):
    """Print the stack of each suspended task, or of those with this number or name.
    Usage: eddy backtrace [NUMBER | NAME]"""

    def __init__(self):
        super().__init__("eddy backtrace", gdb.COMMAND_STACK)
        self.unwinder = SuspendedStack()
        gdb.unwinder.register_unwinder(None, self.unwinder, replace=True)

    def invoke(self, argument, from_tty):
        chosen = [task for task in tasks() if argument in ("", task.name, str(task.number))]
        if not chosen:
            raise gdb.GdbError(f"No task is {argument}." if argument else "No tasks.")
        for task in chosen:
            print(task)
            if task.awaited:
                print(self.unwinder.backtrace(task))


Eddy()
Tasks()
Backtrace()
