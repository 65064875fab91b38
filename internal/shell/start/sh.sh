# sh reads this in place of the file that ENV names.
if [ -r "${ENV-}" ]; then . "$ENV"; fi
