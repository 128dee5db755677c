// Prints the tuples that SPICE's own parser finds in sentences. `parser.py` runs this on Java's Nashorn engine, so
// that users need no Java compiler.
//
// Each line of input is a JSON list of sentences, which are parsed side by side. For each, one line of output has a
// list of every sentence's tuples. The script's only argument is the number of threads.

var ArrayList = Java.type("java.util.ArrayList");
var List = Java.type("java.util.List");
var System = Java.type("java.lang.System");
var JSONValue = Java.type("org.json.simple.JSONValue");
var SpiceParser = Java.type("edu.anu.spice.SpiceParser");

var input = new java.io.BufferedReader(new java.io.InputStreamReader(System.in, "UTF-8"));
var output = new java.io.PrintStream(System.out, true, "UTF-8");
System.setOut(System.err); // whatever a library prints goes to the log

var threads = parseInt(arguments[0], 10);
var parser = new SpiceParser(null, threads, true);

// The public methods give only merged graphs, which cannot be cached sentence by sentence.
var generateTuples = SpiceParser.class.getDeclaredMethod("generateTuples", List.class);
generateTuples.setAccessible(true);

for (var line = input.readLine(); line !== null; line = input.readLine()) {
  var sentences = JSONValue.parse(line);
  var tuplesOf = generateTuples.invoke(parser, sentences);
  var results = new ArrayList();
  for (var i = 0; i < sentences.size(); i++) {
    results.add(tuplesOf.get(sentences.get(i)));
  }
  output.println("tuples " + JSONValue.toJSONString(results));
}
System.exit(0);
