# Doxygen has one set of anchors for the whole site, so this puts a page's name before those of its headings and links.

BEGIN {
  page = ARGV[1]
  gsub(/.*\/|\.md$/, "", page)
}

/^```/ { in_code = !in_code }
in_code { print; next }
/^##+ / {
  anchor = tolower($0)
  gsub(/^#+ |[^a-z0-9_ -]/, "", anchor)
  gsub(/ /, "-", anchor)
  print $0 " {#" page "-" anchor "}"
  next
}
{
  gsub(/\]\(#/, "](" page ".md#")
  while (match($0, /\]\([a-z\/-]+\.md#/)) {
    target = substr($0, RSTART, RLENGTH)
    gsub(/^\]\((.*\/)?|\.md#$/, "", target)
    $0 = substr($0, 1, RSTART + 1) "#" target "-" substr($0, RSTART + RLENGTH)
  }
  print
}
