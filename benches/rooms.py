#!/usr/bin/env python3
"""What rooms cost, beside one world with the same players. Linux only: it reads /proc."""
