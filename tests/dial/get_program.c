/* get URL PROXY [AUTHORITIES]: prints the status and body, or the name of the failure. */
#include <eddy/eddy.h>
#include <eddy/fetch.h>

static int get(void *data) {
  char **argv = data;
  eddy_fetch_options options = {
      .proxy = argv[2], .authorities.file = argv[3], .certificate.file = CERTIFICATES "client.pem"};
  EDDY_AUTO eddy_response *response = NULL;
  eddy_bytes body;
  int status =
      eddy_fetch(argv[1], &options, &response) ?: eddy_response_read(response, 9000, &body);
  if (status < 0)
    printf("%s", eddy_code_name(status));
  else
    printf("%d %.*s", eddy_response_status(response), (int)body.size, body.data);
  return 0;
}

int main(int argc, char **argv) { return argc < 3 ? 2 : eddy_main(get, argv); }
