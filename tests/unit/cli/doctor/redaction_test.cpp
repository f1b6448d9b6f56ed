// These tests cover the redaction of secrets, home directories and user names.

#include <cstddef>
#include <string>
#include <utility>

#include "builders.hpp"
#include "cli/doctor/redaction/redact.hpp"
#include "cli/doctor/redaction/secrets.hpp"
#include "common/util/strings.hpp"

namespace torch_arch_guard::doctor {
namespace {

TEST(Redact, HomesAndUsersButNoOtherWords) {
  const Identity jetson = {{"/data/nvidia"}, {"nvidia"}};
  EXPECT_EQ(redact("/data/nvidia/a:/data/nvidia2:/mnt/nvidia_env -I/data/nvidia", jetson),
            "~/a:/data/nvidia2:/mnt/USER_env -I~");
  EXPECT_EQ(redact("nvidia@host ran nvidia-smi", jetson), "USER@host ran nvidia-smi");
}

TEST(Redact, AnybodysHome) {
  const std::pair<const char*, const char*> cases[] = {
      {"/home/bo.b/a:/home2/bob /root/a /rootfs", "~/a:~ ~/a /rootfs"},
      {"-I/home/bob/a -isystem/Users/bob", "-I~/a -isystem~"},
      {"/nfs/home/bob/a and /home/bob and /usr/a", "/nfs/home/USER/a and ~ and /usr/a"},
      {"'file:///home/j%C3%BC/a', in /home/bob.", "'file://~/a', in ~."},
      {R"("C:\Users\Bob O'Neil\a" d:/users/BOB~1/a)", R"("~\a" ~/a)"},
      {R"(C:\\Users\\bob\\a \\wsl$\U\home\bob)", R"(~\\a \\wsl$\U\home\USER)"},
  };
  for (const auto& [text, expected] : cases) EXPECT_EQ(redact(text, {}), expected);
}

TEST(Secrets, AreTakenOut) {
  // Each {...} must become REDACTED.
  for (const std::string marked : {
           "'https://{oauth2:glpat-a}@gitlab.example/ml/ops.git/': 403",
           "git+https://{token}@host/ops.git@v1.0#egg=ops&subdirectory=a",
           "ops@git+ssh://{me:pw}@10.0.0.1:22/ops.git@main",
           "https://{me:p@s/s?w#o'r\"d>}@example.org/a",
           "https://{me:123/abc}@example.org/a",
           "https://{me:a/b}@host/a https://{me:12#b}@host/a {me:pw}@host",
           "params=('user': 'me', 'token': '{a}')",
           "https://{me:three words here}@example.org/a",
           "https://{me%40corp.com:p%2Fw}@example.org:8080/simple",
           "HTTP://{me:pw}@[::1]:80/a",
           R"("https:\/\/{me:pw}@example.org\/a")",
           "https://example.org/a,https://{me:pw}@mirror/b",
           "(https://example.org/a.whl?{X-Amz-Signature=a&b=c}).",
           "https://example.org/a#{access_token=a}",
           "<https://conda.example/t/{anything}/channel/repodata.json>",
           "conda.example/t/{ab-12}/channel",
           "Max retries exceeded with url: /t/{a}/b?{c=d} (Caused by",
           "https://example.org/{x7Kq9Zt2Lm4Pw8Rb}/team/simple",
           "https://example.org/{0b9e7c1a-3f4d-4e5a-8b6c-1d2e3f4a5b6c}/simple",
           "https://pypi.fury.io/{short}/team",
           "https://example.org/token/{a}/b;{jsessionid=c}",
           "index=https%3A%2F%2F{me%3Apw%40example.org}",
           "{me:pw}@example.org:team/ops.git and {token}@host:ops.git",
           "{rest}@example.org/ops.git",
           "cut short: https://{me:pass}",
           "cut short: https://{abcdef}...",
           "ure=a&{Expires=1}",
           "HF_TOKEN={a} --password {b} Authorization: Basic {c} and {ghp_d}",
       }) {
    const std::string text = replaced(replaced(marked, "{", ""), "}", "");
    std::string expected = marked;
    for (std::size_t at = expected.find('{'); at != std::string::npos; at = expected.find('{')) {
      expected.replace(at, expected.find('}') + 1 - at, "REDACTED");
    }
    EXPECT_EQ(without_secrets(text), expected);
  }
}

TEST(Secrets, OrdinaryTextIsKept) {
  for (const char* text : {
           "pip install --index-url https://download.pytorch.org/whl/cu128 torch==2.7.0+cu128",
           "-f https://data.pyg.org/whl/torch-2.5.0+cu124.html, or see https://pytorch.org.",
           "https://example.org/v60/torch-2.4.0a0+3bcc3cddb5.nv24.07.16234504-cp310-cp310-any.whl",
           "git+https://a.org/MultiScaleDeformableAttention@0123456789abcdef0123456789abcdef",
           "git@github.com:a/b.git ssh://git@github.com/a/b http://localhost:8080/simple",
           "undefined symbol: memcpy@GLIBC_2.14, ?f@at@@YAXXZ, f(int&, T&) in hf_hub_download",
           "/opt/python@3.11/lib/a.so: error: unexpected token ';'",
       }) {
    EXPECT_EQ(without_secrets(text), text);
  }
}

}  // namespace
}  // namespace torch_arch_guard::doctor
