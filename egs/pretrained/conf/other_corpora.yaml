# What is not training speech, for local/prepare_corpora.py.
noises: {reader: esc10, folder: esc10, part: train_without_voices}
tuning_noises: {reader: esc10, folder: esc10, part: train}
