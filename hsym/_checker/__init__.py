"""The trusted part: replays certificates. It uses the standard library only, and nothing else of hsym."""
