"""The sizes past which input is refused."""

MAX_TURNS = 10_000  # in one conversation
MAX_TURN_CHARACTERS = 100_000
MAX_PARAGRAPH_CHARACTERS = 2_000_000  # of prose
MAX_LINE_CHARACTERS = 64 * 2**20  # a JSONL line holds a whole conversation
MAX_WHOLE_FILE_BYTES = 256 * 2**20  # for the formats that cannot be streamed
