# MHA 0.58 passes sprintf a number too many, which today's Perl makes fatal there.
package ShortVersion;
use MHA::NodeUtil;

my $original = \&MHA::NodeUtil::parse_mysql_major_version;
*MHA::NodeUtil::parse_mysql_major_version = sub ($) { $original->( $_[0] =~ /(\d+\.\d+)/ ) };
1;
