// A link from another site arrives without the cookie, though its visitor may be signed in.
const asked = new URLSearchParams(location.search);
const next = URL.parse(asked.get("next") ?? "/", location.origin);
const fromHere = document.referrer.startsWith(`${location.origin}/`);
if (!fromHere && asked.has("next") && next?.origin === location.origin && next.pathname !== "/login") {
  if ((await fetch("/api/v1/me")).ok) location.replace(next);
}
