"""The voices in one channel: how many there are, how they sound, and which speaker each is."""

from collections.abc import Mapping, Sequence
from itertools import permutations

import numpy as np

from streamer import manners
from streamer.bars import OPENING_ABOVE, SETTLED_SECONDS, bars
from streamer.clusters import NEUTRAL_STAY, Clusters, Phrases, openings, refine, splits
from streamer.event import Array
from streamer.settings import MAX_VOICES

PHRASE_SECONDS = 1.4
RUNS_ON_ABOVE = 0.85
"""Pieces this likely to have one voice are remembered together, up to a phrase's length."""
REMEMBERED_PHRASES = 400
MISFITS_TRIED = 12

# Levels of `Clusters.distinctness`, and margins over its bars.
STRANGER_ABOVE = 0.7
KEPT_ABOVE = 0.2
CLEAR_ABOVE = 1.2
FOUND_ABOVE = 0.5
ALIKE_BELOW = 0.0
HYSTERESIS = 0.3
NEAR_MISS = 0.45
SUSPICIOUS_ROUNDS = 24
"""For how many updates a split that was a near miss is kept in mind."""

STRANGE_BELOW = 0.45
"""The share of a member's usual likeness to its cluster."""

FEWEST_SECONDS = 1.5
SHORTEST_OPENING = 0.6
FOUNDING_SECONDS = (0.0, 2.5, 4.0)
"""The speech that makes a first, second or third speaker of a voice that nobody announced."""
DOUBTFUL_SECONDS = 6.0
"""What it takes if the voice is not clearly another."""
FOUNDING_SHARE = 0.2
"""Or this share of all the speech so far."""
BACKGROUND_DECIBELS = 25.0
"""A voice so far below the main one is an echo or next door, unless it has that share."""
FIRST_SPEAKERS_PRECEDENCE = 3
OPENING_SECONDS = 120.0

SEED_SECONDS = 3.0
SEED_LENGTH = 0.8
"""The usual length of a mean of unit voiceprints, to which an enrolled one is shrunk."""


class Roster:
    """Clusters a bounded history of voiceprints afresh as it grows, keeping speakers' numbers.

    A cluster gets its number when it is first asked for, so numbers go by order of first speech.
    One too small to be a speaker, or one too many, gets none: its speech is nobody's,
    unless it is another manner of a speaker's voice.
    """

    def __init__(self, voices: int | None, enrolled: Mapping[int, Array]) -> None:
        self._expected = voices or max(enrolled, default=-1) + 1
        self._limit = voices or (self._expected if self._expected > 1 else MAX_VOICES)
        self._enrolled = enrolled
        # An enrolled voice starts a cluster, so that it is known from its first word.
        self._seeds = len(enrolled)
        self._phrases = Phrases(
            np.array(list(enrolled.values()), np.float32) * SEED_LENGTH,
            np.full(self._seeds, SEED_SECONDS, np.float32),
            np.full(self._seeds, NEUTRAL_STAY),
            *np.full((2, self._seeds), np.nan),
        )
        self._room = np.empty(0)
        self._groups = np.arange(self._seeds)
        self._speakers: list[int | None] = [*enrolled] or [None]
        self._owners = np.arange(self.size)
        """For each cluster, the one that holds its speaker's number: as a rule, itself."""
        self._rounds = self._suspicious_until = 0
        self._clusters: Clusters | None = None
        self._spread = 1.0
        self.told_apart = False
        """Whether two voices, or as many as are expected, have each been heard well."""
        self.complete = False
        """Whether as many have been found, however little they have said."""
        self.alike = False
        if enrolled:
            self._adopt(self._cluster())

    @property
    def size(self) -> int:
        """How many clusters there are."""
        return len(self._speakers)

    @property
    def suspects_another(self) -> bool:
        """Whether there is room for one more voice, and a cluster was nearly split just now."""
        return self.size < self._limit and self._rounds < self._suspicious_until

    def remember(
        self,
        voiceprint: Array,
        *,
        seconds: float,
        stay: float,
        pitch: float | None = None,
        level: float = 0,
    ) -> bool:
        """Add a piece's voiceprint, and tell whether it begins a phrase."""
        prints, lengths, stays, pitches, levels = self._phrases
        semitones = 12 * np.log2(pitch or np.nan)
        if len(lengths) > self._seeds and stay > RUNS_ON_ABOVE and lengths[-1] < PHRASE_SECONDS:
            lengths[-1] += seconds
            prints[-1] += (voiceprint - prints[-1]) * seconds / lengths[-1]
            levels[-1] = max(levels[-1], level)
            if pitch:
                so_far = np.nan_to_num(pitches[-1], nan=semitones)
                pitches[-1] = so_far + (semitones - so_far) * seconds / lengths[-1]
            return False
        group = self._clusters.distances(voiceprint).argmin() if self._clusters else 0
        self._groups = np.append(self._groups, group)
        # Room to spare, or hindsight would copy a whole recording's prints for each new one.
        if prints.base is not self._room or len(prints) == len(self._room):
            spare = np.zeros((len(prints) + 1, len(voiceprint)), voiceprint.dtype)
            self._room = np.vstack([prints.reshape(-1, len(voiceprint)), spare])
        self._room[len(prints)] = voiceprint
        self._phrases = Phrases(
            self._room[: len(prints) + 1],
            np.append(lengths, np.float32(seconds)),
            np.append(stays, stay),
            np.append(pitches, semitones),
            np.append(levels, level),
        )
        return True

    def revise(self, stays: Sequence[float]) -> None:
        """Correct the chances that the latest phrases each have the previous one's voice."""
        self._phrases.stays[len(self._groups) - len(stays) :] = stays

    def update(self) -> None:
        """Re-cluster once, seeking a new voice in the last phrase or an ill-fitting one."""
        while len(self._groups) > REMEMBERED_PHRASES:
            # The most talkative voice gives way, so that a quiet one is never forgotten.
            talkative = self._groups[self._seeds :] == np.bincount(self._groups).argmax()
            self._forget(self._seeds + int(talkative.argmax()))
        if len(self._groups):
            self._retire_seeds()
            self._rounds += 1
            worst = np.argsort(-self._cluster().misfits())[:MISFITS_TRIED]
            self._recluster([-1 if self._rounds % 2 else worst[self._rounds // 2 % len(worst)]])

    def settle(self) -> None:
        """Re-cluster thoroughly, seeking new voices in the phrases that fit their cluster worst."""
        for _ in range(3 * MAX_VOICES if len(self._groups) else 0):
            self._retire_seeds()
            worst = np.argsort(-self._cluster().misfits())
            groups = self._groups[worst]
            self._recluster(
                [n for g in range(self.size) for n in worst[groups == g][:MISFITS_TRIED]]
            )

    def fit(self, prints: Array) -> Array:
        """Each cluster's log likelihood for one-second voiceprints, up to a constant for each."""
        assert self._clusters is not None
        return -self._clusters.distances(prints) / (2 * self._spread)

    def strange(self, voiceprint: Array) -> bool:
        """Whether a well-heard voiceprint is too far from every cluster to be given to one."""
        assert self._clusters is not None
        centres = self._clusters.centres
        return bool((centres @ voiceprint < STRANGE_BELOW * (centres**2).sum(axis=1)).all())

    def speaker(self, group: int) -> int | None:
        """The number of a cluster's speaker, which is given now if it has none and deserves one."""
        group = self._owners[group]
        if self._speakers[group] is None and self._deserves_number(group):
            taken = {*self._speakers, *self._enrolled}
            self._speakers[group] = next((n for n in range(self._limit) if n not in taken), None)
        return self._speakers[group]

    def _deserves_number(self, group: int) -> bool:
        if self._clusters is None:
            return True
        rank, seconds = self._clusters.ranks(self._owners)[group], self._clusters.seconds[group]
        if rank >= self._limit:
            return False
        if rank < self._expected:
            return True
        share = FOUNDING_SHARE * self._clusters.seconds.sum()
        if seconds < share and self._clusters.faintness()[group] > BACKGROUND_DECIBELS:
            return False
        distinct = self._clusters.distinctness[group].min()
        if rank == 1 and self._openers(self._clusters)[group] and distinct > OPENING_ABOVE:
            return True
        doubtful = distinct < FOUND_ABOVE and group != self._groups[0]
        needed = DOUBTFUL_SECONDS if rank and doubtful else FOUNDING_SECONDS[rank]
        return bool(seconds >= min(needed, share))

    def _precedence(self, number: int | None) -> float:
        """How much larger the later of two clusters must be to get `number` as they part or join.

        Names go by first speech, so early on the right numbers matter more than steady ones.
        Otherwise the fewest published labels are made wrong if the larger has it.
        """
        if self._expected and self._phrases.seconds.sum() < OPENING_SECONDS:
            return np.inf
        return FIRST_SPEAKERS_PRECEDENCE if number == 0 else 1

    def _cluster(self) -> Clusters:
        return Clusters(self._phrases, self._groups)

    def _recluster(self, seeds: Sequence[int]) -> None:
        self._refine(self._groups)
        clusters = self._cluster()
        parted = [
            found for seed in seeds for found in splits(self._phrases, self._groups, seed=seed)
        ]
        if self.size == 1 and clusters.seconds[0] < OPENING_SECONDS:
            parted += openings(self._groups)
        # A split that is clearer than one made before may take its place.
        rival = self._distinctness(clusters).min() + HYSTERESIS
        margins = [self._margin_of_split(groups, rival) for groups in parted]
        best = max(margins, default=-np.inf)
        if best > -NEAR_MISS:
            self._suspicious_until = self._rounds + SUSPICIOUS_ROUNDS * (best <= 0)
        if best > 0:
            self._split(parted[int(np.argmax(margins))])
            clusters = self._cluster()
            smallest = int(clusters.seconds.argmin())
            margin = (self._distinctness(clusters) - self._bars(clusters))[smallest]
            if margin.min() < 0:
                clusters = self._merge(int(margin.argmin()), smallest, clusters)
        while pair := self._pair_to_merge(clusters):
            clusters = self._merge(*pair, clusters)
        self._adopt(clusters)

    def _refine(self, groups: Array) -> None:
        self._groups = refine(self._phrases.prints, self._phrases.seconds, groups, rounds=2)

    def _adopt(self, clusters: Clusters) -> None:
        self._owners = np.arange(self.size)
        if pair := self._manners(clusters):
            owner, other = sorted(pair, key=lambda g: self._claim(g, clusters))
            self._owners[other] = owner
        surplus = clusters.ranks(self._owners) >= self._limit
        for group in np.flatnonzero(surplus):
            self._speakers[group] = None
        if not set(self._enrolled) <= set(self._speakers):
            self._match_enrolled(self._owners)
        self._clusters, self._spread = clusters, clusters.spread()
        closest = clusters.distinctness[~surplus][:, ~surplus].min()
        wanted = max(self._expected, 2)
        heard_well = (clusters.seconds >= SETTLED_SECONDS).sum() >= max(self.size, wanted)
        self.told_apart = bool(heard_well and closest > CLEAR_ABOVE)
        heard = (clusters.seconds >= FOUNDING_SECONDS[1]).sum() >= wanted
        self.complete = bool(heard and self._distinctness(clusters).min() > FOUND_ABOVE)
        if (minutes := clusters.seconds.sum() / 60) >= 1:
            # One of three may well be silent for longer than one of two.
            unparted = self.size < self._expected and minutes >= self.size**2
            self.alike = bool(unparted or closest < ALIKE_BELOW + self.alike * HYSTERESIS / 2)

    def _manners(self, clusters: Clusters) -> tuple[int, int] | None:
        """Two clusters of one person, if there are more than the user has announced."""
        pair = (
            manners.of_one_person(clusters) if self.size > self._limit == self._expected else None
        )
        return pair if pair and np.isfinite(self._distinctness(clusters)[pair]) else None

    def _claim(self, group: int, clusters: Clusters) -> tuple[int, float]:
        """The lower for the one of two manners that should hold their speaker's number."""
        number = self._speakers[group]
        return MAX_VOICES if number is None else number, -clusters.seconds[group]

    def _bars(self, clusters: Clusters) -> Array:
        return bars(clusters, expected=self._expected, openers=self._openers(clusters))

    def _openers(self, clusters: Clusters) -> Array:
        """With enrolment, the first phrases are not the first words, nor do those decide names."""
        answered = clusters.seconds.max() >= SETTLED_SECONDS
        return clusters.openers() & (answered and not self._enrolled)

    def _distinctness(self, clusters: Clusters) -> Array:
        """Two enrolled voices are two people, however alike they sound."""
        enrolled = np.array([number in self._enrolled for number in self._speakers])
        return np.where(enrolled & enrolled[:, None], np.inf, clusters.distinctness)

    def _margin_of_split(self, groups: Array, rival: float) -> float:
        old = self._groups[groups == self.size][0]
        clusters = Clusters(self._phrases, groups)
        fewest = np.where(self._openers(clusters), SHORTEST_OPENING, FEWEST_SECONDS)
        if (clusters.seconds < fewest)[[old, -1]].any():
            return -np.inf
        return float(clusters.distinctness[old, -1] - min(self._bars(clusters)[old, -1], rival))

    def _split(self, groups: Array) -> None:
        old, new = self._groups[groups == self.size][0], self.size
        number = self._speakers[old]
        self._speakers.append(None)
        self._refine(groups)
        first = self._groups[np.isin(self._groups, (old, new))][0]
        seconds = self._cluster().seconds
        if number in self._enrolled:
            self._match_enrolled()
        elif seconds[new] * self._precedence(number) ** (1 if first == new else -1) > seconds[old]:
            self._speakers[old], self._speakers[new] = None, number

    def _pair_to_merge(self, clusters: Clusters) -> tuple[int, int] | None:
        distinct = self._distinctness(clusters)
        # Until the first labels are out, giving up a second voice makes none of them wrong.
        leeway = HYSTERESIS / 3 if self._speakers == [None, None] else HYSTERESIS
        margins = distinct - (self._bars(clusters) - leeway).clip(max=KEPT_ABOVE)
        if margins.min() < 0:
            return divmod(int(margins.argmin()), self.size)
        stranger = distinct[clusters.seconds.argmin()].min() > STRANGER_ABOVE
        if self.size > self._limit + bool(stranger or self._manners(clusters)):
            return divmod(int(clusters.merging_costs().argmin()), self.size)
        return None

    def _merge(self, kept: int, gone: int, clusters: Clusters) -> Clusters:
        claims = sorted(
            (number, clusters.seconds[group])
            for group in (kept, gone)
            if (number := self._speakers[group]) is not None
        )
        if claims:
            earlier_wins = self._precedence(claims[0][0]) * claims[0][1] > claims[-1][1]
            self._speakers[kept] = claims[0 if earlier_wins else -1][0]
        self._groups = np.where(self._groups == gone, kept, self._groups)
        self._drop(gone)
        return self._cluster()

    def _forget(self, phrase: int) -> None:
        group = self._groups[phrase]
        self._phrases = Phrases(*(np.delete(column, phrase, axis=0) for column in self._phrases))
        self._phrases.stays[phrase : phrase + 1] = NEUTRAL_STAY
        self._groups = np.delete(self._groups, phrase)
        if group not in self._groups:
            self._drop(group)

    def _drop(self, group: int) -> None:
        del self._speakers[group]
        self._groups = self._groups - (self._groups > group)

    def _match_enrolled(self, owners: Array | None = None) -> None:
        """Share the enrolled numbers out among the main clusters, for the best fit overall."""
        clusters = self._cluster()
        directions = clusters.centres / np.linalg.norm(clusters.centres, axis=1, keepdims=True)
        likeness = directions @ np.transpose(list(self._enrolled.values()))
        # Until manners are joined, a speaker's may outrank the other speaker.
        main = np.flatnonzero(clusters.ranks(owners) < self._limit + (owners is None)).tolist()
        best = max(permutations(main, len(self._enrolled)), key=lambda g: likeness[[*g]].trace())
        self._speakers = [None if n in self._enrolled else n for n in self._speakers]
        for group, number in zip(best, self._enrolled, strict=True):
            self._speakers[group] = number

    def _retire_seeds(self) -> None:
        """Once the voices are found in this room, how they sounded elsewhere would only mislead."""
        heard = np.bincount(self._groups[self._seeds :], self._phrases.seconds[self._seeds :])
        if self._seeds and (heard >= SETTLED_SECONDS).sum() >= max(self._expected, 2):
            for _ in range(self._seeds):
                self._forget(0)
            self._seeds = 0
            self._match_enrolled()
