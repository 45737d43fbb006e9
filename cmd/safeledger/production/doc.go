// Package production holds tests that run the service's binary, as its manual
// says to, against what a real database, network, log and event sink do. They
// use only its commands and ports, so -service can name another build to try.
package production
