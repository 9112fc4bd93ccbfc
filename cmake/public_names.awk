# Shows Doxygen a header as users see it: without its `detail` and inline namespaces, and under its folder's topic.
# Every line stays in its place, so that a warning names the right one.

BEGIN {
  if (ARGV[1] !~ /include\/curail\/.*\.hpp$/) {  # A program that the manual links to is shown whole.
    print "/// @file\n/// @include{lineno} \"" ARGV[1] "\""
    exit
  }
  topic = ARGV[1]
  sub(/.*include\/curail\//, "", topic)
  sub(/\/.*/, "", topic)
  sub(/^config\.hpp$/, "core", topic)
  bases = "(linear_owner|growable|basic_buffer|host_visible_buffer)"  # In detail, but their members are public.
}

ARGV[1] ~ bases {
  sub(/^namespace .*/, "namespace curail::detail {")
  sub(/^ protected:/, " private:")
  print
  next
}
hidden != "" {
  if ($0 == "}  // namespace " hidden) hidden = ""
  print ""
  next
}
/^namespace .*detail/ {
  hidden = substr($0, 11, length($0) - 12)
  print ""
  next
}
/^(inline namespace|}  \/\/ namespace) CURAIL_DETAIL_(MODE|TYPES)/ { print ""; next }
/^namespace curail/ {
  print "namespace " ($2 == "curail::sim" ? $2 : "curail") " { /** @addtogroup " topic " */ /** @{ */"
  next
}
/^}  \/\/ namespace curail/ { print "/** @} */ }"; next }
{
  if ($0 !~ bases) gsub(/detail::/, "")
  print
}
