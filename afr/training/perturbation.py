"""Makes a clean recording sound like another voice on a worse microphone."""

import numpy as np

from afr.io.audio import convert_samples

_SPEEDS = (0.8, 0.85, 0.9, 1.1)


def _without_silence(samples: np.ndarray, rate: int) -> np.ndarray:
    """Cut off the ends that lie 30 dB below the peak, but keep a tenth of a second."""
    power = np.convolve(samples**2, np.hanning(rate // 50), "same")
    loud = np.flatnonzero(power >= power.max() / 1000)
    return samples[loud[0] : max(loud[-1], loud[0] + rate // 10)]


def _microphone(hertz: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
    """Return the gain at each frequency: ripples, a high-pass filter and, half the time, a telephone's low-pass."""
    response = np.exp(np.interp(np.log(hertz), np.linspace(4, np.log(rate / 2), 9), random.normal(0, 0.45, 9)))
    response /= np.sqrt(1 + (random.uniform(80, 350) / hertz) ** 6)
    if random.random() < 0.5:
        response /= np.sqrt(1 + (hertz / random.uniform(3400, 4000)) ** 40)
    return response


def _filtered(samples: np.ndarray, response: np.ndarray) -> np.ndarray:
    return np.fft.irfft(np.fft.rfft(samples) * response, len(samples))


def perturb(samples: np.ndarray, rate: int, random: np.random.Generator) -> np.ndarray:
    samples = convert_samples(np.pad(samples, rate // 40), round(rate * random.choice(_SPEEDS)), rate)
    if random.random() < 0.5:
        samples = _without_silence(samples, rate)
    hertz = np.fft.rfftfreq(len(samples), 1 / rate) + 1
    speech = _filtered(samples, _microphone(hertz, rate, random))
    noise = _filtered(random.normal(size=len(samples)), hertz ** -random.uniform(0, 0.6))
    decibels_below_speech = random.uniform(15, 40)
    mixed = speech + noise * speech.std() / noise.std() * 10 ** (-decibels_below_speech / 20)
    return 0.5 * mixed / max(np.abs(mixed).max(), 1e-6)
