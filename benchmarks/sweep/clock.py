"""CPU time, in which a long loop of like repeats is timed in part and scaled up."""

import time

PATIENCE = 0.15  # seconds, after which a loop stops


class Clock:
    """Times one side of a row. `cuts` says how much of each shortened loop was run."""

    def __init__(self):
        self.skipped, self.cuts = 0.0, {}

    def now(self):
        return time.process_time() + self.skipped

    def some(self, repeats, what):
        """Yield the first repeats, and count the rest at their mean time."""
        repeats, start = list(repeats), self.now()
        for done, each in enumerate(repeats, 1):
            yield each
            if (spent := self.now() - start) > PATIENCE and done < len(repeats):
                self.skipped += spent * (len(repeats) / done - 1)
                self.cuts[what] = f"{done} of {len(repeats)} {what}"
                return

    def seconds(self, run):
        """Time a call."""
        start = self.now()
        run()
        return self.now() - start
