"""The most that the server accepts. Each limit is well above what a real session brings."""

UPLOAD_BYTES = 8 * 2**30
"""Three hours of a video call's recording is about 3 GiB."""
UPLOADS_FOLDER = ".uploads"
"""Within the sessions folder: where a recording waits while it is replayed."""
VOICE_BYTES = 2**21
"""Half a minute of one voice."""
START_BYTES = 2**22
"""The page's three clips of eight seconds take half of it."""
REQUEST_BYTES = 64 * 2**10
MESSAGE_BYTES = 2**20
"""A tenth of a second from two channels at 192 kHz is 150 KiB."""
VIEWERS = 64
VIEWERS_PER_LINK = 8
"""So that no observer can use up the host's places."""
OBSERVER_LINKS = 32
MARKERS_PER_LINK = 2000
"""Saves, so an edit counts too."""
NAME_CHARACTERS = 80
NOTE_CHARACTERS = 2000
SECONDS = 10**6
"""No time in a request may be later than this."""
