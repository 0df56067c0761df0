// A browser may refuse cookies in a frame, so there the button opens a window. Without the cookie,
// another site may have begun the launch, so the visitor must see whose name is on the button.
const entry = byId("enter");
if (entry && top === self) {
  entry.target = "";
  const cookies = document.cookie.split("; ");
  if (entry.dataset.cookie && cookies.includes(`${entry.dataset.cookie}=1`)) entry.submit();
}
byId("picked")?.submit();
if (byId("registered")) (opener ?? parent).postMessage({ subject: "org.imsglobal.lti.close" }, "*");
