# What shiftod sweep starts from.
title: Sweep
layout: sweep
detector: [mod, mod_plus, dod, dod_plus, knn, lof]
