"""How compiled code, the collector and Python agree on memory."""

import enum

WORD = 8
RUNTIME = "sim.compiled.runtime."  # the modules that are compiled along with every model

# An object's first word is (extra << EXTRA_SHIFT) | (shape << SHAPE_SHIFT) | 1. `extra` is a buffer's length, or else
# the object's identity: n + 1 if it is origin n, that is, if it came from Python, and 0 until it needs one.
STATIC = 2  # it is not in the heap
CLEAN = 4  # it is old, and has been given no reference since the last collection
SHAPE_SHIFT, EXTRA_SHIFT = 3, 21
SHAPE_MASK = (1 << (EXTRA_SHIFT - SHAPE_SHIFT)) - 1
OBJECT_TAG = -1  # in a type that has a tag, that of every object

# A string is a buffer of words: its length in bytes, its hash (0 until needed), its length in characters, then UTF-8.
LENGTH, HASH, CHARACTERS, TEXT = range(4)
STRING_SHAPE = 0

# Registers: the words of a block that each compiled program has.
TOP, LIMIT = 0, 1  # the free part of the chunk of memory in use
COUNTDOWN = 2  # events before Python has its turn; set to 0 when memory is low
ERROR = 3  # the exception that is being raised
SERIAL = 4  # the last identity given to an object, or place in order to an attribute
SERVE = 5  # the function through which Python is called
DEPTH = 6  # of recursion
OUTPUT, OUTPUT_SIZE = 7, 8  # what has been printed, and is yet to be written
LOOPS = 9  # rounds before the next look for Ctrl-C
CLEANUPS = 10  # generators that wait inside a `try` with a `finally`, or the like
ARGUMENTS, GLOBALS = 16, 128  # where those begin
OUTPUT_BYTES = 1 << 16

START, ADVANCE, FINISH, ASK = range(4)  # the entry points
DONE, PAUSED, TRAPPED, WAITING = range(4)  # how they end
MORE_MEMORY, REMEMBER, FLUSH, SIGNALS, WAIT = -1, -2, -3, -4, -5  # the calls to Python that every program has

SINGLE, REFERENCE, TAGGED = range(3)  # how the atoms of a type are told apart
INTEGER, FLOAT, NUMPY, CONSTANT, OBJECT, SIGNAL, TUPLE, RANGE, SLICE, METHOD, CLOSURE, KEYWORDS, PASSING = range(
    13
)  # atoms

PENDING, TRIGGERED, PROCESSED = range(3)  # the states of an event


class Mark(enum.Enum):
    """What a variable holds before it has a value, and a generator in place of its variables."""

    UNSET, RUNNING, FINISHED = range(3)


WHOLE = "$whole"  # a field with no value, in a shape whose objects may have no attribute that it lacks
