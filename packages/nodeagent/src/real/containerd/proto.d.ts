/** The build embeds a .proto file as its text. */
declare module '*.proto' {
  const text: string;
  export default text;
}
