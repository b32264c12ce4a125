import ipaddr from "ipaddr.js";

const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");
// Azure serves each machine its own platform services at an address in the public range.
const AZURE_HOST = "168.63.129.16";

/** Whether an IP address belongs to the open internet. An IPv6 address that stands for an IPv4 one is judged as that. */
export function isPublicAddress(text: string): boolean {
  if (!ipaddr.isValid(text)) return false;
  const address = ipaddr.process(text);
  if (address.range() !== "unicast") return false;
  return address instanceof ipaddr.IPv6 ? address.match(GLOBAL_IPV6) : address.toString() !== AZURE_HOST;
}
